// Plays the first release in Chromium, replaces its files with the update, reloads the page and plays on.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { GAME_DIRECTORY, compileStory, createDirectory, exportPlan } from "./support.js";

function findChromium() {
  const candidates = process.env.PATH.split(path.delimiter).map((directory) =>
    path.join(directory, "chromium"),
  );
  return candidates.find((candidate) => fs.existsSync(candidate)) ?? assert.fail("chromium is not on PATH");
}

test("a save of the first release plays on in the update", async (context) => {
  const directory = createDirectory();
  const writeStory = (fileName) =>
    fs.writeFileSync(path.join(directory, "story.js"), `var storyContent = ${compileStory(fileName)};`);
  fs.cpSync(GAME_DIRECTORY, directory, { recursive: true });
  fs.cpSync(path.join(import.meta.dirname, "node_modules/inkjs/dist/ink.js"), path.join(directory, "ink.js"));
  writeStory("old.ink");

  const browser = await chromium.launch({
    executablePath: findChromium(),
    chromiumSandbox: process.getuid?.() !== 0,
  });
  context.after(() => browser.close());
  const page = await browser.newPage();
  const getTexts = (selector) => page.locator(selector).allTextContents();
  await page.goto(pathToFileURL(path.join(directory, "index.html")).href);
  await page.getByText("Buy a lamp").click();
  await page.getByText("Ask about the ferry").click();

  writeStory("new.ink");
  exportPlan(directory);
  await page.reload();
  assert.deepEqual(await getTexts("p"), [
    '"At one," says the chandler. Gulls wheel over the quay, and you have 30 pence.',
  ]);
  assert.deepEqual(await getTexts("button"), ["Feed the gulls", "Board the ferry"]);

  await page.getByText("Board the ferry").click();
  assert.deepEqual(await getTexts("p"), ["The ferry leaves with 30 pence and 2.5 bales."]);
  await page.reload();
  assert.match((await getTexts("p"))[0], /with 30 pence/);
});
