// The exported loader's interface: how it is imported, its errors, and what they leave untouched.
import assert from "node:assert/strict";
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { Story } from "inkjs";
import { compileStory, createDirectory, exportPlan } from "./support.js";

const directory = createDirectory();
exportPlan(directory);
const { InktermLoader, InktermError } = createRequire(import.meta.url)(
  path.join(directory, "inkterm-loader.js"),
);
const planJson = fs.readFileSync(path.join(directory, "migration-plan.json"), "utf8");
const [oldJson, newJson] = ["old.ink", "new.ink"].map(compileStory);

function playStory(json, ...choiceIndices) {
  const story = new Story(json);
  story.ContinueMaximally();
  for (const index of choiceIndices) {
    story.ChooseChoiceIndex(index);
    story.ContinueMaximally();
  }
  return story;
}

const oldSave = playStory(oldJson, 0).state.toJson();
const currentSave = new InktermLoader(planJson).save(playStory(newJson, 1));
const editSave = (save, changes) => JSON.stringify({ ...JSON.parse(save), ...changes });

for (const fileName of ["inkterm-loader.js", "inkterm-loader.mjs"]) {
  test(`${fileName} can be imported`, async () => {
    const { InktermLoader } = await import(pathToFileURL(path.join(directory, fileName)));
    const result = new InktermLoader(JSON.parse(planJson)).load(new Story(newJson), `\uFEFF${oldSave}\r\n`);
    assert.deepEqual(result, { isMigrated: true, needsReview: false, reviews: [] });
  });
}

test("a rule applies once, however often a save is loaded", () => {
  const [loader, story] = [new InktermLoader(planJson), new Story(newJson)];
  loader.load(story, oldSave);
  loader.load(story, oldSave);
  assert.equal(loader.load(story, loader.save(story)).isMigrated, false);
  assert.equal(story.variablesState.pence, 30);
});

test("a save that was indented keeps its last float", () => {
  const story = new Story(newJson);
  const save = JSON.stringify({ ...JSON.parse(oldSave), evalStack: [JSON.rawJSON("2.0")] }, null, 2);
  new InktermLoader(planJson).load(story, save);
  const FLOAT_TYPE = 1;
  assert.equal(story.state.evaluationStack[0].valueType, FLOAT_TYPE);
});

const INVALID_SAVES = {
  "a truncated save": ["damaged-save", oldSave.slice(0, 300)],
  "a missing save": ["damaged-save", null],
  "a count that is text": ["damaged-save", editSave(oldSave, { visitCounts: { quay: "1" } })],
  "a value that only inkjs rejects": ["damaged-save", editSave(oldSave, { evalStack: [{ what: 1 }] })],
  "a current save with a false path": ["damaged-save", currentSave.replaceAll("harbour.0", "harbour.9")],
  "a save of another story": ["unknown-version", oldSave.replaceAll("quay", "dock")],
  "a save with another choice text": ["unknown-version", oldSave.replace("Ask about", "Talk about")],
  "an unknown stamp": ["unknown-version", editSave(oldSave, { inktermVersion: "1.5+abc" })],
  "a later release": ["newer-version", editSave(oldSave, { inktermVersion: "10+abc" })],
  "a later runtime": ["newer-version", editSave(oldSave, { inkSaveVersion: 11 })],
  "a value on which a rule fails": ["rule-failed", editSave(oldSave, { variablesState: { coins: "^few" } })],
};

for (const [description, [code, save]] of Object.entries(INVALID_SAVES)) {
  test(`${description} raises ${code}, and leaves the story untouched`, () => {
    const story = playStory(newJson, 0);
    const stateBefore = story.state.toJson();
    assert.throws(() => new InktermLoader(planJson).load(story, save), { constructor: InktermError, code });
    assert.equal(story.state.toJson(), stateBefore);
    story.ChooseChoiceIndex(0);
    assert.equal(story.Continue(), "The chandler wraps it in paper.\n");
  });
}

test("a save that is not the text of a state is rejected with its cause", () => {
  const [loader, story] = [new InktermLoader(`\uFEFF${planJson}`), new Story(newJson)];
  assert.throws(() => loader.load(story, JSON.parse(oldSave)), /expected JSON text, got object/);
  assert.throws(() => loader.load(story, JSON.stringify({ ink: oldSave })), /has no inkSaveVersion/);
});

test("a plan for another build is rejected", () => {
  const [loader, story] = [new InktermLoader(planJson), new Story(newJson.replace("At one", "At two"))];
  assert.throws(() => loader.load(story, oldSave), { code: "wrong-story" });
  assert.throws(() => loader.save(story), { code: "wrong-story" });
});

test("a malformed or older plan is rejected", () => {
  const olderPlan = { ...JSON.parse(planJson), inktermPlan: 1 };
  for (const plan of [
    null,
    "{",
    olderPlan,
    { inktermPlan: 2, upgrades: [] },
    { inktermPlan: 2, stamp: "a" },
  ]) {
    assert.throws(() => new InktermLoader(plan), { code: "invalid-plan" });
  }
});
