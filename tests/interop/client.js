// A game that uses inkjs. Each line of input is a request in JSON, and gets a line of JSON back.
import { createInterface } from "node:readline";
import { Story } from "inkjs";

const games = new Map();

function handleRequest({ game, story: json, save, flow, jump, pick, saving }) {
  if (json) games.set(game, new Story(json));
  const story = games.get(game);
  const problems = [];
  story.onError = (message) => problems.push(message);
  try {
    if (save) story.state.LoadJson(save);
    if (flow) story.SwitchFlow(flow);
    if (jump) story.ChoosePathString(jump);
    if (pick !== undefined) story.ChooseChoiceIndex(pick);
    const lines = [];
    const saves = saving ? [story.state.toJson()] : [];
    while (story.canContinue) {
      lines.push(story.Continue().trim());
      if (saving) saves.push(story.state.toJson());
    }
    // What goes wrong in loading is only passed to onError at the next line.
    problems.push(...(story.state.currentErrors ?? []), ...(story.state.currentWarnings ?? []));
    return { lines, saves, problems, choices: story.currentChoices.map((choice) => choice.text) };
  } catch (error) {
    return { lines: [], saves: [], choices: [], problems: [...problems, String(error)] };
  }
}

for await (const line of createInterface({ input: process.stdin })) {
  console.log(JSON.stringify(handleRequest(JSON.parse(line))));
}
