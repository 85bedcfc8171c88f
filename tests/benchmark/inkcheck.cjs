// Preloaded into inkcheck, which reports no lines: node --require ./inkcheck.cjs INKCHECK/dist/cli.js STORY.
// It writes to COVERAGE_PATH each instruction that ran, and ends the process after CPU_SECONDS.
const { writeFileSync } = require("node:fs");
const { createRequire } = require("node:module");

const INSTRUCTIONS_PER_CLOCK_CHECK = 10_000;
const { Story } = createRequire(process.argv[1])("inkjs");
const executeInstruction = Story.prototype.PerformLogicAndFlowControl;
const secondsByPosition = new Map();
let instructionCount = 0;

function getCpuSeconds() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e6;
}

Story.prototype.PerformLogicAndFlowControl = function (instruction) {
  if (instruction?.parent && !instruction.isRecorded) {
    instruction.isRecorded = true;
    const { path, content } = instruction.parent;
    const position = JSON.stringify([path.componentsString, content.indexOf(instruction)]);
    secondsByPosition.getOrInsertComputed(position, getCpuSeconds);
  }
  if (++instructionCount % INSTRUCTIONS_PER_CLOCK_CHECK === 0 && getCpuSeconds() > Number(process.env.CPU_SECONDS)) {
    process.exit();
  }
  return executeInstruction.call(this, instruction);
};

process.on("exit", () => {
  const instructions = [...secondsByPosition].map(([position, seconds]) => [...JSON.parse(position), seconds]);
  writeFileSync(process.env.COVERAGE_PATH, JSON.stringify({ seconds: getCpuSeconds(), instructions }));
});
