// Times inkjs as engines.py times the other engines: node inkjs.cjs TASK STORY WARM_UP SECONDS SEED.
const { readFileSync } = require("node:fs");
const { Compiler, Story } = require("inkjs/full");

const MAX_WALK_TURNS = 100;
const [task, path, warmUp, seconds, seed] = process.argv.slice(2);
const text = readFileSync(path, "utf8").replace(/^\uFEFF/, "");

let state = Number(seed);
const getNextIndex = (count) => (state = (state * 48271) % 2147483647) % count;

function loadStory() {
  const story = new Story(text);
  story.allowExternalFunctionFallbacks = true;
  story.onError = () => {};
  for (const name of new Set(text.matchAll(/"x\(\)":"(\w+)"/g).map((match) => match[1]))) {
    if (!story.HasFunction(name)) story.BindExternalFunctionGeneral(name, () => 0, true);
  }
  // inkjs checks the whole story on its first line. That is part of loading, not of playing.
  story.ValidateExternalBindings();
  return story;
}

// Returns the state that it saved at each turn.
function runRandomWalk(story) {
  const saves = [];
  let read = 0;
  story.ResetState();
  while (true) {
    while (story.canContinue) read += story.Continue().length + story.currentTags.length;
    const choices = story.currentChoices;
    for (const choice of choices) read += choice.text.length + (choice.tags?.length ?? 0);
    saves.push(story.state.ToJson());
    if (!choices.length || saves.length === MAX_WALK_TURNS) return saves;
    story.ChooseChoiceIndex(getNextIndex(choices.length));
  }
}

// The main thread's time alone: the collector and the compiler work for free on the others.
function measureRate(budget, prepare, play) {
  let [count, elapsed] = [0, 0];
  while (elapsed <= budget) {
    const prepared = prepare();
    const start = process.threadCpuUsage();
    count += play(prepared);
    const { user, system } = process.threadCpuUsage(start);
    elapsed += (user + system) / 1e6;
  }
  return count / elapsed;
}

function measureWarmRate(prepare, play) {
  if (Number(warmUp)) measureRate(Number(warmUp), prepare, play);
  return measureRate(Number(seconds), prepare, play);
}

let loaded;
const tasks = {
  walks: () => measureWarmRate(() => (loaded ??= loadStory()), (story) => runRandomWalk(story).length),
  first: () => measureWarmRate(loadStory, (story) => runRandomWalk(story).length),
  compile: () => measureWarmRate(() => text, (source) => Number(Boolean(new Compiler(source).Compile().ToJson()))),
  saves: () => Buffer.byteLength(runRandomWalk(loadStory()).join("")),
};
console.log(JSON.stringify(tasks[task]()));
