// Prints the median CPU microseconds of LoadJson and of the loader, over saves of a random game.
// usage: node loader.cjs OLD NEW EXPORT_DIRECTORY
const fs = require("node:fs");
const path = require("node:path");
const { Story } = require("inkjs");

const [oldPath, newPath, directory] = process.argv.slice(2);
const { InktermLoader } = require(path.resolve(directory, "inkterm-loader.js"));
const readText = (file) => fs.readFileSync(file, "utf8").trim();
const [oldStory, newStory] = [oldPath, newPath].map((file) => new Story(readText(file)));
const loader = new InktermLoader(readText(path.join(directory, "migration-plan.json")));

oldStory.onError = () => {}; // A game that fails is restarted like one that ends.
const saves = [];
for (let seed = 1; saves.length < 200; seed = (seed * 48271) % 2147483647) {
  oldStory.ContinueMaximally();
  if (!oldStory.currentChoices.length) {
    oldStory.ResetState();
    continue;
  }
  saves.push(oldStory.state.toJson());
  oldStory.ChooseChoiceIndex(seed % oldStory.currentChoices.length);
  saves.push(oldStory.state.toJson());
}

function measureMicroseconds(loadSave, selectedSaves) {
  const start = process.threadCpuUsage();
  selectedSaves.forEach(loadSave);
  const { user, system } = process.threadCpuUsage(start);
  return (user + system) / selectedSaves.length;
}

const loaders = { plain: (save) => oldStory.state.LoadJson(save), loader: (save) => loader.load(newStory, save) };
const results = { first: measureMicroseconds(loaders.loader, saves.slice(0, 1)) };
const rounds = Array.from({ length: 31 }, () => Object.values(loaders).map((load) => measureMicroseconds(load, saves)));
for (const [index, name] of Object.keys(loaders).entries()) {
  results[name] = rounds.map((round) => round[index]).sort((a, b) => a - b)[15];
}
console.log(JSON.stringify(results));
