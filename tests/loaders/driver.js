// Reads a fixture from standard input, loads each save into inkjs through the loader, and prints the results.
import { createRequire } from "node:module";
import { json } from "node:stream/consumers";
import { Story } from "inkjs";

const { InktermLoader } = createRequire(import.meta.url)("../../inkterm/migration/loaders/inkterm-loader.js");
const fixture = await json(process.stdin);
const [loader, story] = [new InktermLoader(fixture.plan), new Story(fixture.story)];

let lastLoadedState;
const statePrototype = Object.getPrototypeOf(story.state);
const { LoadJsonObj } = statePrototype;
statePrototype.LoadJsonObj = function (state) {
  lastLoadedState = state;
  LoadJsonObj.call(this, state);
};

// inkjs parses the float 2.0 to the string "2.0f".
const reviveFloat = (_, value) =>
  typeof value === "string" && /^-?\d+\.0f$/.test(value) ? JSON.rawJSON(value.slice(0, -1)) : value;

/** Plays a few turns. A runtime error in the story's own code is reported, and is not thrown. */
function playOn() {
  story.onError = () => {};
  story.ContinueMaximally();
  for (let turnCount = 0; turnCount < 3 && story.currentChoices.length; turnCount++) {
    story.ChooseChoiceIndex(story.currentChoices.length - 1);
    story.ContinueMaximally();
  }
}

function loadSave({ save }) {
  const stateBefore = story.state.toJson();
  try {
    const { reviews } = loader.load(story, save);
    const state = {
      ...JSON.parse(JSON.stringify(lastLoadedState), reviveFloat),
      inktermVersion: JSON.parse(loader.save(story)).inktermVersion,
    };
    // The new version's own save must load too, also if it omits a global named `constructor`.
    loader.load(story, loader.save(story));
    if (fixture.playsOn) playOn();
    return { state, reviews };
  } catch (error) {
    return { error: story.state.toJson() === stateBefore ? error.code : `${error}, and the state changed` };
  }
}

console.log(JSON.stringify(fixture.cases.map(loadSave)));
