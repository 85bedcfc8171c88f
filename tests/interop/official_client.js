// Saves in an old story and loads in a new one, with no migration. One JSON request and one reply per line.
import { createInterface } from "node:readline";
import { Story } from "inkjs";

function createStory(json) {
  const story = new Story(json);
  story.allowExternalFunctionFallbacks = true;
  return story;
}

function createSave(story, choiceIndices) {
  story.ResetState();
  story.onError = () => {};
  story.ContinueMaximally();
  for (const index of choiceIndices) {
    story.ChooseChoiceIndex(index);
    story.ContinueMaximally();
  }
  return story.state.toJson();
}

/** Returns the turns after the choice `index`, then the first choice each time. A failure ends them with null. */
function playTurns(story, save, index, turnCount) {
  const turns = [];
  story.state.LoadJson(save);
  try {
    for (; turns.length < turnCount && story.currentChoices.length; index = 0) {
      story.ChooseChoiceIndex(index);
      const lines = story.ContinueMaximally().split("\n").filter(Boolean);
      story.state.toJson();
      turns.push([lines, story.currentChoices.map((choice) => choice.text)]);
    }
  } catch {
    turns.push(null);
  }
  return turns;
}

/** Returns the turns after each saved choice, or null if the save cannot be loaded, saved again or followed. */
function loadSave(json, save, turnCount) {
  let story = createStory(json);
  try {
    story.state.LoadJson(save);
    story.state.toJson();
    for (const choice of story.currentChoices) story.PointerAtPath(choice.targetPath);
  } catch {
    return null;
  }
  if (story.state.hasWarning) return null;
  return story.currentChoices.map((_, index) => {
    const turns = playTurns(story, save, index, turnCount);
    if (turns.includes(null)) story = createStory(json);
    return turns;
  });
}

for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line);
  const oldStory = createStory(request.old);
  const saves = request.saves.map((save) => createSave(oldStory, save.picks));
  console.log(JSON.stringify(saves.map((save) => loadSave(request.new, save, request.turnCount))));
}
