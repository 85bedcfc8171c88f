// Runs the `inkterm` on PATH to compile and export the test game into a temporary directory.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

export const GAME_DIRECTORY = path.join(import.meta.dirname, "web_game");

export function createDirectory() {
  const directory = fs.mkdtempSync(path.join(os.tmpdir(), "inkterm-loader-"));
  process.on("exit", () => fs.rmSync(directory, { recursive: true }));
  return directory;
}

export function compileStory(fileName) {
  const outputPath = path.join(createDirectory(), "story.json");
  execFileSync("inkterm", ["compile", fileName, "-o", outputPath], { cwd: GAME_DIRECTORY, stdio: "pipe" });
  return fs.readFileSync(outputPath, "utf8");
}

export function exportPlan(directory) {
  execFileSync("inkterm", ["export", "new.ink", "--from", "old.ink", "-o", directory], {
    cwd: GAME_DIRECTORY,
  });
}
