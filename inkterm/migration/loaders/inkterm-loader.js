// Loads the saves of older versions of an ink story into inkjs, by the tables in migration-plan.json.
// Written by `inkterm export`, under the MIT licence. The API is described in inkterm-loader.d.ts.
// A position is a container's path followed by an index, or "" in a flow that has stopped.
// A lookup gives null for what the new story does not have.

var { InktermLoader, InktermError } = (() => {
  "use strict";

  const PLAN_FORMAT = 2;
  const MAX_SAVE_VERSION = 10;
  const MIN_ORDERED_ITEM_COUNT = 5;
  const HASH_MODULUS = 61803398903;
  const STORY_START = "0";
  const DEFAULT_FLOW = "DEFAULT_FLOW";
  const PATH_TABLES = ["positionRegions", "visitRegions", "containers", "resumePoints", "callSites", "menus"];
  const [TUNNEL, FUNCTION, HOST_CALL] = [0, 1, 2];
  const OUTPUT_COMMANDS = ["<>", "#", "/#", "str"];
  const STRING_OR_WHOLE_FLOAT = /"[^"\\]*(?:\\.[^"\\]*)*"|-[\d.]+|(\d+)\.0+(?![\de])/gi;
  const NO_CHOICES = "No choice is on offer at the saved position any more, so play continues from there.";
  const CHOICES_FAILED = "The changed choices could not be evaluated, so only the others are offered.";
  const SEVERAL_VERSIONS = "The save fits several old versions, with different results.";
  const UNKNOWN_COUNTS = "The save has visit counts that its version of the story cannot produce.";

  /** @typedef {any} Json A part of a save or of the plan. */

  class InktermError extends Error {
    constructor(code, message, options) {
      super(message, options);
      this.name = "InktermError";
      this.code = code;
    }
  }

  class InktermLoader {
    constructor(plan) {
      try {
        const { inktermPlan, stamp, upgrades } = typeof plan === "string" ? parseJson(plan) : plan;
        if (inktermPlan !== PLAN_FORMAT) throw new Error(`its format is ${inktermPlan}, not ${PLAN_FORMAT}`);
        this.stamp = stamp;
        this.fingerprint = stamp.split("+").at(-1);
        this.upgrades = upgrades.map(parseUpgrade);
      } catch (cause) {
        throw new InktermError("invalid-plan", `The plan is invalid (${cause}). Export it again.`, { cause });
      }
      this.verifiedStories = new WeakSet();
    }

    /** @type {import("./inkterm-loader.d.ts").InktermLoader["save"]} */
    save(story) {
      this.verifyStory(story);
      return `${story.state.toJson().slice(0, -1)},"inktermVersion":${JSON.stringify(this.stamp)}}`;
    }

    /** @type {import("./inkterm-loader.d.ts").InktermLoader["load"]} */
    load(story, saveJson) {
      this.verifyStory(story);
      const backupJson = story.state.toJson();
      try {
        const saved = parseSave(saveJson);
        const isMigrated = saved.inktermVersion !== this.stamp;
        const { state = saved, reviews = [] } = isMigrated ? this.migrateSave(saved, story) : {};
        validatePositions(state, story);
        loadState(story, state);
        requireNoWarning(story);
        return { isMigrated, needsReview: reviews.length > 0, reviews };
      } catch (cause) {
        loadState(story, parseJson(backupJson));
        if (cause instanceof InktermError) throw cause;
        throw new InktermError("damaged-save", `The save is damaged (${cause}).`, { cause });
      }
    }

    verifyStory(story) {
      const fingerprint = this.verifiedStories.has(story) ? this.fingerprint : computeFingerprint(story);
      if (fingerprint !== this.fingerprint) {
        const cause = `The plan is for story build ${this.stamp}, and the game has ${fingerprint}.`;
        throw new InktermError("wrong-story", `${cause} Export it again from the story that the game ships.`);
      }
      this.verifiedStories.add(story);
    }

    /** Applies each upgrade that `saved` fits best, and returns the result of the last. */
    migrateSave(saved, story) {
      const misfitCounts = this.upgrades.map((upgrade) => countMisfits(upgrade, saved));
      const minCount = Math.min(...misfitCounts);
      if (minCount === Infinity) throw createVersionError(saved.inktermVersion, this.stamp);
      const upgrades = this.upgrades.filter((_, index) => misfitCounts[index] === minCount);
      const results = upgrades.map((upgrade) => new Applier(upgrade, saved, story).migrateState());
      const { state, reviews } = results.pop();
      if (minCount) reviews.push(UNKNOWN_COUNTS);
      const isDifferent = (other) => formatJson(other.state) !== formatJson(state);
      if (results.some(isDifferent)) reviews.push(SEVERAL_VERSIONS);
      return { state, reviews: [...new Set(reviews)] };
    }
  }

  /** Returns how many visit counts of `saved` the version of `upgrade` lacks, or Infinity if it does not fit. */
  function countMisfits({ stamp, filter, knownKeys }, saved) {
    if (saved.inktermVersion) return saved.inktermVersion === stamp ? 0 : Infinity;
    const isKnown = (key) => knownKeys.has(key) || (isInFilter(filter, key) && knownKeys.add(key));
    const isKnownChoice = ({ originalChoicePath: path, targetPath, text }) =>
      isKnown(`${path} ${targetPath} ${text}`) || isKnown(`${path} ${targetPath}`);
    const isKnownFlow = (flow) =>
      listPositions(flow).every(isKnown) && flow.currentChoices.every(isKnownChoice);
    const isFit =
      Object.keys(saved.variablesState).every(isKnown) && Object.values(saved.flows).every(isKnownFlow);
    return isFit ? Object.keys(saved.visitCounts).filter((path) => !isKnown(`${path}.0`)).length : Infinity;
  }

  function createVersionError(stamp, currentStamp) {
    const getVersion = (text) => /^[\d.]+(?=\+)/.exec(text)?.[0] ?? "0";
    const cause = stamp ? `is from story version ${stamp}` : "fits no version in the plan";
    return getVersion(stamp).localeCompare(getVersion(currentStamp), "en", { numeric: true }) > 0
      ? new InktermError("newer-version", `The save ${cause}, which is newer than ${currentStamp}.`)
      : new InktermError("unknown-version", `The save ${cause}. Give export that version with --from.`);
  }

  /** Looks up the paths, values and frames of one save in one upgrade. */
  class Mapper {
    constructor(upgrade) {
      this.upgrade = upgrade;
      /** How many positions, visits and values the save has in each region. A set is a bit mask of regions. */
      this.factCounts = new Map();
    }

    addFact(region, count = 1) {
      if (region) this.factCounts.set(region, (this.factCounts.get(region) ?? 0) + count);
    }

    countFacts(setIndex) {
      const digits = this.upgrade.sets[setIndex];
      let total = 0;
      this.factCounts.forEach(
        (count, region) => (total += count * ((digits[region >> 2] >> (region & 3)) & 1)),
      );
      return total;
    }

    passesTests(tests) {
      return tests.every((test) => (test < 0 ? !this.countFacts(~test) : this.countFacts(test)));
    }

    /** @returns {string | null} */
    mapContainer(path) {
      const { containers } = this.upgrade;
      if (!path || !containers) return path;
      const entry = containers.has(path) ? containers.get(path) : `.${splitPath(path)[1]}`;
      if (!entry?.startsWith(".")) return entry;
      const parent = this.mapContainer(splitPath(path)[0]);
      // The result replaces the relative entry, as a cache.
      return containers.set(path, parent === null ? null : joinPath(parent, entry.slice(1))).get(path);
    }

    mapPosition(runsByContainer, position, offset = 0) {
      if (!position) return position;
      const [path, name] = splitPath(position);
      const index = Number(name) + offset;
      const run = runsByContainer?.get(path)?.find(([start]) => start <= index) ?? [0, 0];
      const [, target = null, newPath = this.mapContainer(path)] = run;
      if (typeof target === "number" && newPath === null) return null;
      const newPosition = typeof target === "number" ? joinPath(newPath, index + target) : target;
      return newPosition?.startsWith(".") ? this.mapContainer(getKnotPath(path)) + newPosition : newPosition;
    }

    mapValue(token, items = this.upgrade.items) {
      const { valueRegions, redirects, fallbackTarget = STORY_START } = this.upgrade;
      const target = token["^->"];
      if (target) {
        this.addFact(valueRegions?.get(`->${target}`));
        return { "^->": redirects?.get(target) ?? this.mapContainer(target) ?? fallbackTarget };
      }
      if (!token.list) return token;
      const names = Object.keys(token.list);
      for (const name of names) this.addFact(valueRegions?.get(name));
      const entries = names.map((name) => lookUp(items, name, [name, token.list[name]])).filter(Boolean);
      // LIST_RANDOM depends on the order, so a long list in declaration order takes the new one.
      const isOrdered = entries.every(([, , rank], index) => rank > (entries[index - 1]?.[2] ?? -1));
      if (isOrdered && entries.length >= MIN_ORDERED_ITEM_COUNT) entries.sort((a, b) => a[3] - b[3]);
      if (entries.length) return { list: Object.fromEntries(entries) };
      // An empty list must name its origins, for LIST_ALL and LIST_INVERT.
      const oldOrigins = [...(token.origins ?? []), ...names.map((name) => splitPath(name)[0])];
      const origins = oldOrigins.map((name) => lookUp(this.upgrade.origins, name, name)).filter(Boolean);
      return origins.length ? { list: {}, origins: [...new Set(origins)] } : { list: {} };
    }

    mapGlobals(savedTokens) {
      const { defaults = [], conversions, valueRegions, variables } = this.upgrade;
      const tokens = this.upgrade.defaults ? Object.assign(createTable(), savedTokens) : savedTokens;
      for (const [name, text] of defaults) if (!Object.hasOwn(tokens, name)) tokens[name] = parseJson(text);
      return mapEntries(tokens, (name, token) => {
        const key = conversions || valueRegions ? `${name}=${formatJson(token)}` : name;
        if (Object.hasOwn(savedTokens, name))
          for (const fact of [name, key]) this.addFact(valueRegions?.get(fact));
        const text =
          conversions?.get(key) ?? (Number.isInteger(token) && conversions?.get(name)?.replace("$", token));
        const newName = lookUp(variables, name, name);
        return [newName, newName && (text ? parseJson(text) : this.mapValue(token))];
      });
    }

    /** Returns `frames` with the innermost at the new `position`, and without the removed tunnel calls. */
    mapFrames(frames, position) {
      const { callSites, addedCallers, replacedCallers, callStacks, addedTemps } = this.upgrade;
      const newFrames = [];
      for (const [depth, frame] of frames.entries()) {
        const callee = frames[depth + 1];
        const newPosition = callee ? this.mapPosition(callSites, getPosition(frame)) : position;
        if (newPosition === null && callee?.type === TUNNEL) continue;
        if (newPosition === null) return null;
        const callers = newFrames.length ? null : depth ? replacedCallers : addedCallers;
        const callersJson = callStacks?.[lookUpPrefix(callers, getPosition(frame))];
        if (callersJson) newFrames.push(...parseJson(callersJson));
        const addedJson = newPosition && lookUpPrefix(addedTemps, newPosition);
        const temp = this.mapTemps(frames, depth, newFrames.length - depth);
        const newFrame = newPosition ? moveFrame(frame, newPosition) : frame;
        newFrames.push({ ...newFrame, temp: addedJson ? { ...parseJson(addedJson), ...temp } : temp });
      }
      return newFrames;
    }

    mapTemps(frames, depth, depthChange) {
      const { temps, variables, callSites } = this.upgrade;
      const mapName = (frame, name) =>
        temps
          ? lookUp(temps, joinPath(getKnotPath(getPosition(frame)), name), lookUp(temps, `*.${name}`, name))
          : name;
      return mapEntries(frames[depth].temp ?? {}, (name, token) => {
        // A reference is to a temp of the frame number `ci`, counting from 1, or else to a global.
        const { "^var": referent, ci } = token;
        if (referent && ci > 0) {
          const owner = frames[Math.min(ci, frames.length) - 1];
          token = { "^var": mapName(owner, referent) ?? referent, ci: Math.max(ci + depthChange, 1) };
          const isOwnerDropped = ci <= depth && !this.mapPosition(callSites, getPosition(owner));
          if (isOwnerDropped) token = owner.temp?.[referent] ?? 0;
        } else if (referent) token = { "^var": variables?.get(referent) ?? referent, ci };
        const newName = mapName(frames[depth], name);
        return [newName, newName && this.mapValue(token)];
      });
    }
  }

  /** Migrates the state `saved`, which is not modified. */
  class Applier extends Mapper {
    constructor(upgrade, saved, story) {
      super(upgrade);
      this.saved = saved;
      this.story = story;
      /** @type {string[]} */
      this.notices = [];
      /** @type {Json} */
      this.state = { ...saved, currentDivertTarget: undefined };
    }

    migrateState() {
      const { upgrade, saved, state } = this;
      if (upgrade.refusal) throw new InktermError("rule-failed", upgrade.refusal);
      for (const path of Object.keys(saved.visitCounts))
        this.addFact(lookUpPrefix(upgrade.visitRegions, path), Math.max(saved.visitCounts[path], 0));
      for (const flow of Object.values(saved.flows)) {
        // The choice with the body hall.0.c-2 has the key hall.0.c.2, and so shares a prefix with its siblings.
        const choiceKeys = flow.currentChoices.map((choice) => choice.targetPath.replace(/-(?=\d+$)/, "."));
        for (const key of [...choiceKeys, ...listPositions(flow), ...listEndings(flow)])
          this.addFact(lookUpPrefix(upgrade.positionRegions, key));
      }
      for (const key of ["visitCounts", "turnIndices"])
        state[key] = mapEntries(saved[key], (path, count) => [this.mapContainer(path), count]);
      state.variablesState = this.mapGlobals(saved.variablesState);
      state.evalStack = saved.evalStack.map((token) => this.mapValue(token));
      for (const [path, setIndices] of upgrade.inferredVisits ?? []) {
        const [total, pending, entered, witnessed] = setIndices.map((index) => this.countFacts(index));
        const count = Math.max(total - Math.sign(pending) + Math.sign(entered), Math.sign(witnessed));
        if (count) state.visitCounts[path] ??= count;
      }
      if (upgrade.program) this.runProgram();
      for (const [tests, name, text] of upgrade.assignments ?? [])
        if (this.passesTests(tests)) state.variablesState[name] = parseJson(text);
      state.flows = mapEntries(saved.flows, (name, flow) => [name, this.mapFlow(name, flow)]);
      const reviews = (upgrade.reviews ?? [])
        .filter(([tests]) => this.passesTests(tests))
        .map(([, ...parts]) => parts.map((part) => (isText(part) ? part : upgrade.phrases[part])).join(""));
      return { state, reviews: [...reviews, ...this.notices] };
    }

    /** Runs the writer's rules and the inferred conversions, which are a small story in the plan. */
    runProgram() {
      const { upgrade, saved } = this;
      const replaceTarget = (table, token) => table?.has(token["^->"]) && { "^->": table.get(token["^->"]) };
      const state = this.createCallState([createFrame(STORY_START)], 0);
      for (const key of ["variablesState", "visitCounts", "turnIndices"]) state[key] = createTable();
      for (const [variable, [name, text]] of upgrade.programInputs ?? []) {
        const token = Object.hasOwn(saved.variablesState, name)
          ? saved.variablesState[name]
          : parseJson(text);
        state.variablesState[variable] = replaceTarget(upgrade.inputTargets, token) || token;
      }
      for (const [path, [oldPath, pendingSet]] of upgrade.programCounts ?? []) {
        const count = Object.hasOwn(saved.visitCounts, oldPath) ? saved.visitCounts[oldPath] : 0;
        state.visitCounts[path] = Math.max(count - Math.sign(this.countFacts(pendingSet)), 0);
        if (Object.hasOwn(saved.turnIndices, oldPath)) state.turnIndices[path] = saved.turnIndices[oldPath];
      }
      const program = upgrade.programStory ?? new this.story.constructor(upgrade.program);
      const error = runLine(program, state);
      // A story that has failed may be unable to continue again.
      upgrade.programStory = error ? null : program;
      if (error) {
        const label = upgrade.statementLabels[program.variablesState.$(upgrade.progressVariable)];
        throw new InktermError("rule-failed", `${label} fails on this save: ${error}`);
      }
      let tokens;
      for (const [variable, name] of upgrade.programOutputs ?? []) {
        // A number or a boolean is its own token, and serializing the state is slow.
        const value = program.variablesState.$(variable);
        if (!isPrimitive(value)) tokens ??= parseJson(program.state.toJson()).variablesState;
        const token = isPrimitive(value) ? value : tokens[variable];
        this.state.variablesState[name] =
          replaceTarget(upgrade.outputTargets, token) || this.mapValue(token, upgrade.programItems ?? null);
      }
    }

    /** Returns the migrated state, with one flow that runs `frames` as a host call. */
    createCallState(frames, choiceCount) {
      const choice = { text: "", index: 0, originalChoicePath: "", originalThreadIndex: 0, targetPath: "0" };
      const flow = createFlow(updateInnermost(frames, { type: HOST_CALL }), Array(choiceCount).fill(choice));
      return { ...this.state, flows: { DEFAULT_FLOW: flow }, currentFlowName: DEFAULT_FLOW, evalStack: [] };
    }

    mapFlow(name, flow) {
      const { callSites, resumePoints, returningTargets } = this.upgrade;
      const target = this.upgrade.redirects && this.findRedirect(flow);
      if (target) {
        for (let path = target; path; [path] = splitPath(path)) {
          this.state.visitCounts[path] = (this.state.visitCounts[path] ?? 0) + 1;
          this.state.turnIndices[path] = this.state.turnIdx;
        }
        const frames = returningTargets?.includes(target) ? listTunnelFrames(flow) : [];
        return this.resumeFlow(name, frames, joinPath(target, 0));
      }
      const threads = [];
      for (const { callstack: frames, threadIndex, previousContentObject = "" } of flow.callstack.threads) {
        const isSuspended = threads.length < flow.callstack.threads.length - 1;
        const position = getPosition(frames.at(-1));
        const table = isSuspended ? callSites : resumePoints;
        const callstack = this.mapFrames(frames, this.mapPosition(table, position));
        if (!callstack)
          return this.resumeFlow(name, frames, this.mapPosition(resumePoints, position, +isSuspended));
        const knotPath = this.mapContainer(getKnotPath(previousContentObject)) || undefined;
        threads.push({ callstack, threadIndex, previousContentObject: knotPath });
      }
      const offers = this.mapChoices(flow);
      // A choice without text is a fallback, which the runtime takes only while it generates a menu.
      const isExhausted = offers.length < flow.currentChoices.length && !offers.some(([{ text }]) => text);
      if (isExhausted && !isRunning(flow)) {
        const choice = flow.currentChoices.at(-1);
        const start = this.getMenuStart(splitPath(choice.targetPath)[0]);
        if (start) this.notices.push(NO_CHOICES);
        const position = start ?? this.mapPosition(resumePoints, choice.originalChoicePath, 1);
        return this.resumeFlow(name, getChoiceFrames(flow, choice), position);
      }
      let { threadCounter } = flow.callstack;
      const choiceThreads = {};
      const currentChoices = offers.map(([choice, frames], index) => {
        const [threadIndex, path] = [++threadCounter, choice.originalChoicePath];
        const callstack = updateInnermost(frames, moveFrame({}, path));
        choiceThreads[threadIndex] = { callstack, threadIndex, previousContentObject: path };
        return { ...choice, index, originalThreadIndex: threadIndex };
      });
      return { ...flow, callstack: { threads, threadCounter }, currentChoices, choiceThreads };
    }

    findRedirect(flow) {
      const choicePaths = (isRunning(flow) ? [] : flow.currentChoices).map(
        (choice) => choice.originalChoicePath,
      );
      // A host call overwrites the last executed path, so the last choice also identifies the knot.
      const positions = isRunning(flow)
        ? [getPosition(listTunnelFrames(flow).at(-1))]
        : [flow.callstack.threads.at(-1).previousContentObject, choicePaths.at(-1)];
      // A flow in a tunnel is also in the knot of its call, which matters once that call is removed.
      const isRemoved = (position) => !this.mapPosition(this.upgrade.callSites, position);
      positions.push(...listPositions(flow).filter(isRemoved));
      const knotPaths = positions.filter((path) => path && path !== STORY_START).map(getKnotPath);
      const keys = [...choicePaths, ...knotPaths, ...listEndings(flow)];
      return keys.map((key) => this.upgrade.redirects.get(key)).find(Boolean);
    }

    /** Returns a flow that continues at the new `position`, or else after the nearest call that remains. */
    resumeFlow(name, savedFrames, position) {
      if (name === this.state.currentFlowName) this.state.evalStack = [];
      while (savedFrames.length) {
        const frames = this.mapFrames(savedFrames, position || null);
        if (frames) return createFlow(updateInnermost(frames, { exp: false }));
        savedFrames = savedFrames.slice(0, -1);
        position = this.mapPosition(this.upgrade.resumePoints, getPosition(savedFrames.at(-1) ?? {}), 1);
      }
      if (!position && this.upgrade.restartFrames) return createFlow(parseJson(this.upgrade.restartFrames));
      return createFlow([createFrame(position || STORY_START)]);
    }

    /** Returns each choice that the new story offers, with its frames. */
    mapChoices(flow) {
      const offers = [];
      const groupsByTarget = createTable();
      for (const run of this.listGroupRuns(flow)) {
        const choices = run.choices.flatMap((choice) => {
          const originalChoicePath = this.mapPosition(this.upgrade.callSites, choice.originalChoicePath);
          const targetPath = this.mapContainer(choice.targetPath);
          return originalChoicePath && targetPath ? { ...choice, originalChoicePath, targetPath } : [];
        });
        const start = this.getMenuStart(run.group);
        const frames = this.mapFrames(run.frames, start ?? choices[0]?.originalChoicePath ?? null);
        if (!frames) continue;
        delete frames[frames.length - 1].temp.$r;
        for (const choice of start ? this.rebuildMenu(run.group, choices, frames, offers.length) : choices) {
          // Two groups that were merged each rebuild the same menu.
          if ((groupsByTarget[choice.targetPath] ??= run.group) === run.group) offers.push([choice, frames]);
        }
      }
      return offers;
    }

    /** Returns the runs of groups that offer a choice, and each that they prove to have offered none. */
    listGroupRuns(flow) {
      /** @type {Json[]} */
      const runs = [];
      for (const choice of flow.currentChoices) {
        const [frames, [group]] = [getChoiceFrames(flow, choice), splitPath(choice.targetPath)];
        const key = JSON.stringify([group, frames.slice(0, -1), { ...frames.at(-1).temp, $r: undefined }]);
        // A thread that runs twice can offer the same choice twice.
        const isRepeated = runs.at(-1)?.choices.some((other) => other.targetPath === choice.targetPath);
        if (runs.at(-1)?.key !== key || isRepeated) runs.push({ key, group, frames, choices: [] });
        runs.at(-1).choices.push(choice);
      }
      for (const offered of [...runs]) {
        lookUp(this.upgrade.groupOrders, offered.group, []).forEach((group, rank, order) => {
          const index = runs.findIndex((run) => order.indexOf(run.group) > rank);
          if (runs.every((run) => run.group !== group) && (index >= 0 || !isRunning(flow)))
            runs.splice(index < 0 ? runs.length : index, 0, { ...offered, group, choices: [] });
        });
      }
      return runs;
    }

    getMenuStart(group) {
      const menu = this.upgrade.menus?.get(group);
      return menu ? joinPath(menu[3] ?? this.mapContainer(group), menu[0]) : null;
    }

    /** Returns `choices` in their new order, with the changed ones evaluated from the innermost frame. */
    rebuildMenu(group, choices, frames, choiceCount) {
      const [, indices, sequencePaths] = this.upgrade.menus.get(group);
      const prefix = joinPath(frames.at(-1).cPath, "");
      function getIndex({ originalChoicePath: path }) {
        const index = path.startsWith(prefix) ? parseInt(path.slice(prefix.length)) : NaN;
        return Number.isNaN(index) ? Number.MAX_SAFE_INTEGER : index;
      }
      const isChanged = (choice) => indices.includes(getIndex(choice));
      if (indices.length) {
        const state = this.createCallState(frames, choiceCount);
        // The saved counts already include this turn's visit to each sequence in the texts.
        const counts = sequencePaths.map((path) => [path, Math.max((state.visitCounts[path] ?? 0) - 1, 0)]);
        if (counts.length) state.visitCounts = { ...state.visitCounts, ...Object.fromEntries(counts) };
        const unchanged = choices.filter((choice) => !isChanged(choice));
        if (runLine(this.story, state)) this.notices.push(CHOICES_FAILED);
        else choices = [...unchanged, ...listChoices(this.story).filter(isChanged)];
      }
      return choices.sort((a, b) => getIndex(a) - getIndex(b));
    }
  }

  // Running ink.

  /** Loads `state` and continues for one line. Returns the first error, or "". */
  function runLine(story, state) {
    loadState(story, state);
    const { onError } = story;
    let error = "";
    story.onError = (message) => (error ||= message.startsWith("RUNTIME ERROR") ? message : "");
    try {
      story.Continue();
      return error;
    } catch (cause) {
      return String(cause);
    } finally {
      story.onError = onError;
    }
  }

  const listChoices = (story) =>
    story.state.generatedChoices.map(({ text, tags, sourcePath, pathStringOnChoice }) => ({
      text,
      tags: tags ?? [],
      originalChoicePath: sourcePath,
      targetPath: pathStringOnChoice,
    }));

  function loadState(story, state) {
    if (state.inkSaveVersion === 8 && state.flows) {
      const { callstack, ...flow } = state.flows.DEFAULT_FLOW;
      state = { ...state, ...flow, callstackThreads: callstack };
      state.flows = state.currentFlowName = undefined;
    }
    story.state.ResetErrors();
    // inkjs would read an omitted global named `constructor` from the prototype.
    Object.setPrototypeOf(state.variablesState, TABLE_PROTOTYPE);
    try {
      // LoadJson is this after a slow parse. An older inkjs lacks it, or does not know "2.0f".
      story.state.LoadJsonObj(state);
    } catch {
      return story.state.LoadJson(formatJson(state));
    }
    story.state.onDidLoadState?.();
  }

  /** inkjs approximates a path that does not exist, and only warns. */
  function requireNoWarning({ state }) {
    if (state.hasWarning) throw new Error(state.currentWarnings[0]);
  }

  // Reading and validating a save. inkjs loads much that it then fails on.

  const isText = (value) => typeof value === "string";
  const isInteger = (value) => value === (value | 0);
  const isCount = (value) => isInteger(value) && value >= -1;
  const isPrimitive = (value) => typeof value === "number" || typeof value === "boolean";
  const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

  // A shape is a predicate, a list of one shape, or shapes by key. "*" is every key, and "?" marks an optional one.
  const FRAME = {
    exp: (value) => typeof value === "boolean",
    type: (value) => [TUNNEL, FUNCTION, HOST_CALL].includes(value),
    "temp?": { "*": isValue },
  };
  const THREAD = { callstack: isCallStack, threadIndex: isInteger, "previousContentObject?": isText };
  const CHOICE = { text: isText, index: isInteger, originalThreadIndex: isInteger, "tags?": [isText] };
  const FLOW = {
    callstack: { threads: [THREAD], threadCounter: isInteger },
    outputStream: [(token) => isValue(token) || OUTPUT_COMMANDS.includes(token) || isText(token["#"])],
    currentChoices: [{ ...CHOICE, originalChoicePath: isText, targetPath: isText }],
    "choiceThreads?": { "*": THREAD },
  };
  const SAVE = {
    flows: { "*": FLOW },
    "currentFlowName?": isText,
    variablesState: { "*": isValue },
    evalStack: [isValue],
    visitCounts: { "*": isCount },
    turnIndices: { "*": isCount },
    turnIdx: isCount,
    storySeed: isInteger,
    "previousRandom?": isInteger,
    "currentDivertTarget?": isText,
    "inktermVersion?": isText,
  };

  function validateShape(value, shape, name) {
    const isList = Array.isArray(shape);
    if (!(typeof shape === "function" ? shape(value) : isList ? Array.isArray(value) : isObject(value)))
      throw new Error(`the field ${name} is missing or invalid`);
    if (typeof shape === "function") return;
    const itemShape = isList ? shape[0] : shape["*"];
    if (itemShape) for (const item of Object.values(value)) validateShape(item, itemShape, name);
    for (const field of itemShape ? [] : Object.keys(shape)) {
      const key = field.endsWith("?") ? field.slice(0, -1) : field;
      if (key === field || value[key] !== undefined) validateShape(value[key], shape[field], key);
    }
  }

  function isCallStack(frames) {
    validateShape(frames, [FRAME], "callstack");
    const hasPosition = ({ cPath, idx }) => isText(cPath) && isInteger(idx) && idx >= 0;
    const hasValidReferences = ({ temp = {} }) => !Object.values(temp).some(({ ci }) => ci > frames.length);
    const isStopped = frames.length && !("cPath" in frames.at(-1) || "idx" in frames.at(-1));
    const hasPositions = (isStopped ? frames.slice(0, -1) : frames).every(hasPosition);
    return frames.length && hasPositions && frames.every(hasValidReferences);
  }

  function isValue(token) {
    if (!isObject(token)) return isText(token) ? /^(\^|\n$|void$|\d+\.0f$)/.test(token) : isPrimitive(token);
    if (token.list) validateShape(token, { list: { "*": isInteger }, "origins?": [isText] }, "list");
    const isReference = isText(token["^var"]) && isCount(token.ci);
    return token.list || isReference || isText(token["^->"]);
  }

  /** Returns the save in the shape of version 10. Version 8 has its only flow at the top level. */
  function parseSave(json) {
    if (!isText(json)) throw new Error(`expected JSON text, got ${json === null ? json : typeof json}`);
    const saved = parseJson(json);
    const { callstackThreads: callstack, outputStream, currentChoices, choiceThreads } = saved;
    const version = saved.inkSaveVersion;
    if (!isInteger(version) || version < 8) throw new Error("it has no inkSaveVersion of 8 or more");
    if (version > MAX_SAVE_VERSION)
      throw new InktermError("newer-version", `The save has the later inkSaveVersion ${version}.`);
    saved.flows ??= { DEFAULT_FLOW: { callstack, outputStream, currentChoices, choiceThreads } };
    validateShape(saved, SAVE, "");
    saved.previousRandom ??= 0;
    if (!Object.hasOwn(saved.flows, (saved.currentFlowName ??= DEFAULT_FLOW)))
      throw new Error("it has no current flow");
    return saved;
  }

  /** Requires that each frame and choice of `state` is at a position that `story` has. */
  function validatePositions(state, story) {
    const findChild = (parent, name) => parent?.namedContent?.get(name) ?? parent?.content?.[Number(name)];
    const findContent = (path) => (path ? path.split(".") : []).reduce(findChild, story.mainContentContainer);
    for (const flow of Object.values(state.flows)) {
      if (!flow.callstack.threads.length) throw new Error("it has no thread");
      const choiceFrames = flow.currentChoices.map((choice) => getChoiceFrames(flow, choice).at(-1));
      for (const [path, index] of [...listPositions(flow), ...choiceFrames.map(getPosition)].map(splitPath))
        if (!(findContent(path)?.content?.length >= index))
          throw new Error(`the position ${path}.${index} is invalid`);
      for (const { originalChoicePath: path, targetPath } of flow.currentChoices) {
        const body = findContent(path)?.choiceTarget;
        if (!body || body !== findContent(targetPath)) throw new Error(`the choice at ${path} is invalid`);
      }
    }
  }

  // The parts of a flow.

  function getChoiceFrames(flow, { originalThreadIndex }) {
    const thread = flow.callstack.threads.find(({ threadIndex }) => threadIndex === originalThreadIndex);
    return (thread ?? flow.choiceThreads[originalThreadIndex]).callstack;
  }

  /** Returns the position of each frame of `flow`, except those at choice points. */
  function listPositions(flow) {
    const frames = [];
    for (const thread of flow.callstack.threads) frames.push(...thread.callstack);
    for (const choice of flow.currentChoices) frames.push(...getChoiceFrames(flow, choice).slice(0, -1));
    return frames.map(getPosition).filter(Boolean);
  }

  /** Returns the frames of the last choice, or else of the main thread, without those of functions. */
  function listTunnelFrames(flow) {
    if (flow.currentChoices.length && !isRunning(flow))
      return getChoiceFrames(flow, flow.currentChoices.at(-1));
    return flow.callstack.threads[0].callstack.filter((frame) => frame.type !== FUNCTION);
  }

  function moveFrame(frame, position) {
    const [cPath, index] = splitPath(position);
    return { ...frame, cPath, idx: Number(index) };
  }

  function createFlow(frames, currentChoices = []) {
    const threads = [{ callstack: frames, threadIndex: 0 }];
    return { callstack: { threads, threadCounter: 0 }, outputStream: [], currentChoices };
  }

  const isRunning = (flow) => flow.callstack.threads.at(-1).callstack.at(-1).cPath !== undefined;
  const listEndings = (flow) => (flow.currentChoices.length || isRunning(flow) ? [] : ["END"]);
  const getPosition = ({ cPath, idx }) => (cPath === undefined ? "" : joinPath(cPath, idx));
  const createFrame = (position) => moveFrame({ exp: false, type: TUNNEL }, position);
  const updateInnermost = (frames, changes) => [...frames.slice(0, -1), { ...frames.at(-1), ...changes }];

  // Paths and tables.

  const joinPath = (parent, name) => (parent ? `${parent}.${name}` : `${name}`);

  /** Returns the parent and the last component. */
  function splitPath(path) {
    const index = path.lastIndexOf(".");
    return [path.slice(0, Math.max(index, 0)), path.slice(index + 1)];
  }

  /** Returns the knot or knot.stitch that contains `path`. */
  const getKnotPath = (path) => /^(?:(?:^|\.)(?!\d+(?:\.|$))[^-$ .]+(?![^.])){0,2}/.exec(path)?.[0] ?? "";

  /** Returns `upgrade` with a Map for each table. In its tree `paths`, "#N" ends a key of PATH_TABLES[N]. */
  function parseUpgrade(upgrade) {
    const tables = mapEntries(upgrade, (name, table) => [
      name,
      isObject(table) ? flattenTable(table) : table,
    ]);
    for (const [key, entry] of tables.paths ?? []) {
      const [path, index = 0] = key.split(/\.?#/);
      (tables[PATH_TABLES[index]] ??= new Map()).set(path, entry);
    }
    const sets = upgrade.sets?.map((digits) => Array.from(digits, (digit) => parseInt(digit, 16)));
    return { ...tables, sets, filter: atob(upgrade.filter), knownKeys: new Set() };
  }

  /** Returns a Map by full paths. The plan nests the keys that share a prefix, and has false for null. */
  function flattenTable(tree, parent = "", table = new Map()) {
    for (const [name, entry] of Object.entries(tree)) {
      const path = name ? joinPath(parent, name) : parent;
      if (isObject(entry)) flattenTable(entry, path, table);
      else table.set(path, entry === false ? null : entry);
    }
    return table;
  }

  const lookUp = (table, key, fallback) => (table?.has(key) ? table.get(key) : fallback);

  /** Returns the entry for the longest prefix of `path`, and caches it in `table`. */
  function lookUpPrefix(table, path) {
    if (table && path && !table.has(path)) table.set(path, lookUpPrefix(table, splitPath(path)[0]));
    return table?.get(path);
  }

  // Any name from a story must be an ordinary key, so a table inherits only the method that inkjs calls.
  const TABLE_PROTOTYPE = { __proto__: null, hasOwnProperty: Object.prototype.hasOwnProperty };
  const createTable = () => Object.create(TABLE_PROTOTYPE);

  /** Returns a table of the entries that `mapEntry` returns, without those whose key is null. */
  function mapEntries(table, mapEntry) {
    const result = createTable();
    for (const key of Object.keys(table)) {
      const [newKey, value] = mapEntry(key, table[key]);
      if (newKey !== null) result[newKey] = value;
    }
    return result;
  }

  // JSON.

  /** Parses `text`, with a float such as 2.0 as "2.0f", as inkjs does. It has no such form for -2.0. */
  function parseJson(text) {
    const markFloat = (match, digits) => (digits ? `"${digits}.0f"` : match);
    if (/\d\.0+\s*(?:[,}\]]|$)/.test(text)) text = text.replace(STRING_OR_WHOLE_FLOAT, markFloat);
    return JSON.parse(text.replace(/^\uFEFF/, ""));
  }

  const formatJson = (value) => JSON.stringify(value).replace(/"(\d+\.0)f"/g, "$1");

  // Hashes.

  /** This is `value % HASH_MODULUS`, which is several times slower beyond 32 bits. */
  const reduceHash = (value) => value - Math.floor(value / HASH_MODULUS) * HASH_MODULUS;

  function hashText(text, hash = 0) {
    for (let index = 0; index < text.length; index++)
      hash = reduceHash(hash * 65536 + text.charCodeAt(index));
    return hash;
  }

  /** Returns whether the Bloom filter `bits` may contain `key`. */
  function isInFilter(bits, key) {
    const bitCount = bits.length * 8;
    for (let hash = hashText(key), probeCount = 0; probeCount < 6; probeCount++) {
      hash = reduceHash(hash * 48271 + 1);
      const bit = hash - Math.floor(hash / bitCount) * bitCount;
      if (!((bits.charCodeAt(bit >> 3) >> (bit & 7)) & 1)) return false;
    }
    return true;
  }

  /** Returns a hash of the story's layout, texts, names, numbers and operators. */
  function computeFingerprint(story) {
    const items = (story.listDefinitions?.lists ?? []).flatMap((list) =>
      [...list.items].map(([item, number]) => `${list.name}.${JSON.parse(item).itemName}=${number}`),
    );
    return hashText(items.sort().join(""), hashContainer(story.mainContentContainer, 0)).toString(16);
  }

  function hashContainer(container, hash) {
    for (const child of container.content) {
      if (!child.content) hash = hashText(formatInstruction(child), hash);
      else if (!child.name) hash = hashContainer(child, hash);
      hash = hashText(",", hash);
    }
    for (const name of [...container.namedContent.keys()].sort()) {
      hash = hashContainer(container.namedContent.get(name), hashText(`${name}:`, hash));
    }
    return hashText(";", hash);
  }

  /** @returns {string} */
  function formatInstruction({ variableName, name, value, onceOnly, isConditional }) {
    if (isConditional !== undefined) return "->";
    if (onceOnly !== undefined) return onceOnly ? "*" : "+";
    if (isText(value)) return value;
    if (value instanceof Map) return [...value.values()].sort().join(" ");
    if (isPrimitive(value) && Math.abs(Number(value)) < 2 ** 24)
      return String(Math.trunc(Math.fround(Number(value)) * 1024));
    return variableName ?? name ?? "";
  }

  return { InktermLoader, InktermError };
})();

if (typeof module === "object") module.exports = { InktermLoader, InktermError };
