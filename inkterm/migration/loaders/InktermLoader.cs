// Loads the saves of older versions of an ink story into inkle's C# runtime, by the tables in migration-plan.json.
// Written by `inkterm export`, under the MIT licence. It needs C# 6, and no package but ink itself.
//
//     var loader = new Inkterm.InktermLoader(planJson);
//     var result = loader.Load(story, saveJson);    // Replaces story.state.LoadJson(saveJson).
//     string newSaveJson = loader.Save(story);      // Replaces story.state.ToJson().
//
// A position is a container's path followed by an index, or "" in a flow that has stopped.
// A lookup gives null for what the new story does not have.

#pragma warning disable 8600, 8601, 8602, 8603, 8604, 8618, 8620, 8625 // Godot projects often enable nullable references.

using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Text.RegularExpressions;
using static Inkterm.Paths;
using static Inkterm.Saves;

namespace Inkterm
{
    /// <summary>Why a save was not loaded.</summary>
    public enum InktermErrorCode { InvalidPlan, WrongStory, DamagedSave, UnknownVersion, NewerVersion, RuleFailed }

    /// <summary>A save was not loaded. The story's state is unchanged.</summary>
    public sealed class InktermException : Exception
    {
        public InktermErrorCode Code { get; }

        public InktermException(InktermErrorCode code, string message, Exception cause = null) : base(message, cause)
        {
            Code = code;
        }
    }

    public sealed class LoadResult
    {
        /// <summary>Whether the save was made in an old version of the story.</summary>
        public bool IsMigrated { get; internal set; }
        /// <summary>Whether the save was loaded, but may not play as the writer intends.</summary>
        public bool NeedsReview => Reviews.Count > 0;
        /// <summary>The reasons for NeedsReview, in English, for the writer.</summary>
        public List<string> Reviews { get; internal set; } = new List<string>();
        /// <summary>The save for the new story.</summary>
        public string StateJson { get; internal set; }
    }

    /// <summary>Runs ink from a state that has one flow.</summary>
    internal interface IRuntime
    {
        /// <summary>Returns the choices, or null after a story error.</summary>
        List<Json> GenerateChoices(string stateJson);
        /// <summary>Returns the resulting variablesState. The error is null on success.</summary>
        Json RunProgram(string storyJson, string stateJson, out string error);
    }

    public sealed partial class InktermLoader
    {
        const int PlanFormat = 2;
        const long HashModulus = 61803398903;
        const string SeveralVersions = "The save fits several old versions, with different results.";
        const string UnknownCounts = "The save has visit counts that its version of the story cannot produce.";
        readonly string stamp;
        readonly List<Json> upgrades;

        /// <param name="planJson">The content of migration-plan.json.</param>
        public InktermLoader(string planJson)
        {
            try
            {
                var plan = Json.Parse(planJson);
                if (plan["inktermPlan"].Integer != PlanFormat) throw new FormatException($"its format is {plan["inktermPlan"]}, not {PlanFormat}");
                stamp = plan["stamp"].Text;
                upgrades = plan["upgrades"].Items;
                upgrades.ForEach(FlattenTables);
            }
            catch (Exception cause)
            {
                throw new InktermException(InktermErrorCode.InvalidPlan, $"The plan is invalid ({cause.Message}). Export it again.", cause);
            }
        }

        /// <summary>Adds the key "inktermVersion" to a save that the story of this plan has just written.</summary>
        public string AddVersion(string stateJson) => $"{stateJson.Remove(stateJson.LastIndexOf('}'))},\"{StampKey}\":{(Json)stamp}}}";

        /// <summary>Applies each upgrade that the save fits best, and returns the result of the last.</summary>
        internal LoadResult MigrateSave(string saveJson, IRuntime runtime)
        {
            var saved = ParseSave(saveJson);
            if (saved[StampKey]?.Text == stamp) return new LoadResult { StateJson = saveJson.TrimStart('\uFEFF') };
            var misfitCounts = upgrades.ConvertAll(upgrade => CountMisfits(upgrade, saved));
            int minCount = misfitCounts.Min();
            if (minCount == int.MaxValue) throw CreateVersionError(saved[StampKey]?.Text);
            var results = upgrades.Where((upgrade, index) => misfitCounts[index] == minCount)
                .Select(upgrade => new Applier(upgrade, saved.With(StampKey, stamp), runtime).MigrateState()).ToList();
            var result = results.Last();
            if (minCount > 0) result.Reviews.Add(UnknownCounts);
            if (results.Any(other => other.StateJson != result.StateJson)) result.Reviews.Add(SeveralVersions);
            return result;
        }

        /// <summary>Returns how many of the save's visit counts the upgrade's version lacks, or MaxValue if it does not fit.</summary>
        static int CountMisfits(Json upgrade, Json saved)
        {
            if (saved[StampKey] != null) return saved[StampKey].Text == upgrade["stamp"].Text ? 0 : int.MaxValue;
            byte[] filter = Convert.FromBase64String(upgrade["filter"].Text);
            Func<string, bool> isKnown = key => IsInFilter(filter, key);
            bool isFit = saved["variablesState"].Keys.Concat(saved["flows"].Values.SelectMany(ListPositions)).All(isKnown);
            foreach (var choice in saved["flows"].Values.SelectMany(flow => flow["currentChoices"].Items))
            {
                string key = $"{GetChoicePoint(choice)} {choice["targetPath"].Text}";
                isFit &= isKnown(key) || isKnown($"{key} {choice["text"].Text}");
            }
            return isFit ? saved["visitCounts"].Keys.Count(path => !isKnown(path + ".0")) : int.MaxValue;
        }

        InktermException CreateVersionError(string savedStamp)
        {
            Func<string, string> getSortKey = text =>
                Regex.Replace(Regex.Match(text, @"^[0-9.]+(?=\+)").Value, "[0-9]+", number => number.Value.PadLeft(20, '0'));
            string cause = savedStamp == null ? "fits no version in the plan" : $"is from story version {savedStamp}";
            return string.CompareOrdinal(getSortKey(savedStamp ?? ""), getSortKey(stamp)) > 0
                ? new InktermException(InktermErrorCode.NewerVersion, $"The save {cause}, which is newer than {stamp}.")
                : new InktermException(InktermErrorCode.UnknownVersion, $"The save {cause}. Give export that version with --from.");
        }

        static long HashText(string text, long hash = 0) => text.Aggregate(hash, (sum, character) => (sum * 65536 + character) % HashModulus);

        /// <summary>Returns whether a Bloom filter may contain the key.</summary>
        static bool IsInFilter(byte[] bits, string key)
        {
            long hash = HashText(key);
            for (int probeCount = 0; probeCount < 6; probeCount++)
            {
                hash = (hash * 48271 + 1) % HashModulus;
                int bit = (int)(hash % (bits.Length * 8));
                if (((bits[bit >> 3] >> (bit & 7)) & 1) == 0) return false;
            }
            return true;
        }
    }

    /// <summary>Looks up the paths, values and frames of one save in one upgrade.</summary>
    internal class Mapper
    {
        const int MinOrderedItemCount = 5;
        protected readonly Json upgrade;
        /// <summary>How many positions, visits and values the save has in each region. A set is a bit mask of regions.</summary>
        readonly Dictionary<int, int> factCounts = new Dictionary<int, int>();

        public Mapper(Json upgrade) { this.upgrade = upgrade; }

        protected Json GetTable(string name) => upgrade[name] ?? new Json();

        protected List<Json> GetRows(string name) => upgrade[name]?.Items ?? new List<Json>();

        /// <summary>Returns the fallback if the table has no entry, and null if its entry is null.</summary>
        protected string LookUp(string table, string key, string fallback = null) => (upgrade[table]?[key] ?? fallback)?.Text;

        protected Json LookUpPrefix(string table, string path) => upgrade[table]?[path] ?? (path == "" ? null : LookUpPrefix(table, GetParent(path)));

        protected void AddFact(Json region, int count = 1)
        {
            if (region != null) factCounts[region.Integer] = count + (factCounts.ContainsKey(region.Integer) ? factCounts[region.Integer] : 0);
        }

        protected int CountFacts(int setIndex)
        {
            string digits = upgrade["sets"][setIndex].Text;
            Func<int, bool> isInSet = region => region / 4 < digits.Length && (Uri.FromHex(digits[region / 4]) & (1 << region % 4)) != 0;
            return factCounts.Where(entry => isInSet(entry.Key)).Sum(entry => entry.Value);
        }

        protected bool PassesTests(Json tests) =>
            tests.Items.All(test => test.Integer < 0 ? CountFacts(~test.Integer) == 0 : CountFacts(test.Integer) > 0);

        protected string MapContainer(string path)
        {
            if (path == "") return path;
            string entry = LookUp("containers", path, "." + GetName(path));
            if (entry == null || entry.FirstOrDefault() != '.') return entry;
            string parent = MapContainer(GetParent(path));
            return parent == null ? null : JoinPath(parent, entry.Substring(1));
        }

        protected string MapPosition(string table, string position, int offset = 0)
        {
            if (position == "") return position;
            int index = int.Parse(GetName(position)) + offset;
            var run = upgrade[table]?[GetParent(position)]?.Items.Find(candidate => candidate[0].Integer <= index);
            var target = run == null ? 0 : run[1];
            string path = run?[2]?.Text ?? MapContainer(GetParent(position));
            if (target == null || (target.Value is int && path == null)) return null;
            string newPosition = target.Value as string ?? JoinPath(path, index + target.Integer);
            return newPosition[0] == '.' ? MapContainer(GetKnotPath(position)) + newPosition : newPosition;
        }

        protected Json MapValue(Json token, string itemTable = "items")
        {
            string target = token["^->"]?.Text;
            if (target != null)
            {
                AddFact(GetTable("valueRegions")["->" + target]);
                return token.With("^->", LookUp("redirects", target) ?? MapContainer(target) ?? upgrade["fallbackTarget"] ?? StoryStart);
            }
            if (token["list"] == null) return token;
            var names = token["list"].Keys;
            foreach (string name in names) AddFact(GetTable("valueRegions")[name]);
            var entries = names.ConvertAll(name => GetTable(itemTable)[name] ?? Json.FromItems(name, token["list"][name])).FindAll(entry => entry.Value != null);
            // LIST_RANDOM depends on the order, so a long list in declaration order takes the new one.
            if (entries.Count >= MinOrderedItemCount && entries.Zip(entries.Skip(1), (left, right) => left[2]?.Integer < right[2]?.Integer).All(isOrdered => isOrdered))
                entries = entries.OrderBy(entry => entry[3].Integer).ToList();
            var list = new Json();
            foreach (var entry in entries) list[entry[0].Text] = entry[1];
            // An empty list must name its origins, for LIST_ALL and LIST_INVERT.
            var oldOrigins = (token["origins"]?.Items.ConvertAll(name => name.Text) ?? new List<string>()).Concat(names.Select(GetParent));
            var origins = oldOrigins.Select(name => LookUp("origins", name, name)).Where(name => name != null).Distinct().ToList();
            return new Json { ["list"] = list, ["origins"] = entries.Any() || !origins.Any() ? null : Json.FromTexts(origins) };
        }

        protected Json MapGlobals(Json savedTokens)
        {
            var variables = new Json();
            foreach (string name in savedTokens.Keys.Union(GetTable("defaults").Keys))
            {
                var token = savedTokens[name] ?? Json.Parse(LookUp("defaults", name));
                string key = $"{name}={token}", newName = LookUp("variables", name, name);
                if (savedTokens[name] != null) foreach (string fact in new[] { name, key }) AddFact(GetTable("valueRegions")[fact]);
                string text = LookUp("conversions", key) ?? (token.Value is int ? LookUp("conversions", name)?.Replace("$", token.ToString()) : null);
                if (newName != null) variables[newName] = text == null ? MapValue(token) : Json.Parse(text);
            }
            return variables;
        }

        /// <summary>Returns the frames with the innermost at the new position, and without the removed tunnel calls.</summary>
        protected List<Json> MapFrames(List<Json> frames, string position)
        {
            var newFrames = new List<Json>();
            for (int depth = 0; depth < frames.Count; depth++)
            {
                Json frame = frames[depth], callee = frames.ElementAtOrDefault(depth + 1);
                string newPosition = callee == null ? position : MapPosition("callSites", GetPosition(frame));
                if (newPosition == null && callee?["type"].Integer == Tunnel) continue;
                if (newPosition == null) return null;
                var index = newFrames.Any() ? null : LookUpPrefix(depth > 0 ? "replacedCallers" : "addedCallers", GetPosition(frame));
                if (index?.Value != null) newFrames.AddRange(Json.Parse(upgrade["callStacks"][index.Integer].Text).Items);
                var temps = Json.Parse((newPosition == "" ? null : LookUpPrefix("addedTemps", newPosition)?.Text) ?? "{}");
                MapTemps(frames, depth, newFrames.Count - depth, temps);
                newFrames.Add((newPosition == "" ? frame : MoveFrame(frame, newPosition)).With("temp", temps));
            }
            return newFrames;
        }

        void MapTemps(List<Json> frames, int depth, int depthChange, Json temps)
        {
            Func<Json, string, string> mapName = (frame, name) =>
                LookUp("temps", JoinPath(GetKnotPath(GetPosition(frame)), name), LookUp("temps", "*." + name, name));
            var savedTemps = frames[depth]["temp"] ?? new Json();
            foreach (string name in savedTemps.Keys)
            {
                var token = savedTemps[name];
                string referent = token["^var"]?.Text, newName = mapName(frames[depth], name);
                // A reference is to a temp of the frame number ci, counting from 1, or else to a global.
                if (referent != null && token["ci"].Integer > 0)
                {
                    var owner = frames[Math.Min(token["ci"].Integer, frames.Count) - 1];
                    token = new Json { ["^var"] = mapName(owner, referent) ?? referent, ["ci"] = Math.Max(token["ci"].Integer + depthChange, 1) };
                }
                else if (referent != null) token = token.With("^var", LookUp("variables", referent) ?? referent);
                if (newName != null) temps[newName] = MapValue(token);
            }
        }
    }

    /// <summary>Migrates one save, which is not modified.</summary>
    internal sealed class Applier : Mapper
    {
        const string NoChoices = "No choice is on offer at the saved position any more, so play continues from there.";
        const string ChoicesFailed = "The changed choices could not be evaluated, so only the unchanged ones are offered.";
        readonly Json saved, state;
        readonly IRuntime runtime;
        readonly List<string> notices = new List<string>();

        public Applier(Json upgrade, Json saved, IRuntime runtime) : base(upgrade)
        {
            this.saved = saved;
            this.runtime = runtime;
            state = saved.With("currentDivertTarget", null).With("visitCounts", new Json()).With("turnIndices", new Json()).With("flows", new Json());
        }

        public LoadResult MigrateState()
        {
            if (upgrade["refusal"] != null) throw new InktermException(InktermErrorCode.RuleFailed, upgrade["refusal"].Text);
            foreach (string path in saved["visitCounts"].Keys) AddFact(LookUpPrefix("visitRegions", path), Math.Max(GetCount(saved, path), 0));
            foreach (var flow in saved["flows"].Values)
            {
                // The choice with the body hall.0.c-2 has the key hall.0.c.2, and so shares a prefix with its siblings.
                var choiceKeys = flow["currentChoices"].Items.Select(choice => Regex.Replace(choice["targetPath"].Text, "-(?=[0-9]+$)", "."));
                foreach (string key in choiceKeys.Concat(ListPositions(flow)).Concat(ListEndings(flow))) AddFact(LookUpPrefix("positionRegions", key));
            }
            foreach (string key in new[] { "visitCounts", "turnIndices" })
                foreach (string path in saved[key].Keys.Where(path => MapContainer(path) != null)) state[key][MapContainer(path)] = saved[key][path];
            state["variablesState"] = MapGlobals(saved["variablesState"]);
            state["evalStack"] = Json.FromItems(saved["evalStack"].Items.Select(token => MapValue(token)));
            foreach (string path in GetTable("inferredVisits").Keys)
            {
                // The sets are the visits to sum, where that is one too high, where one too low, and the proofs of one visit.
                var totals = upgrade["inferredVisits"][path].Items.ConvertAll(index => CountFacts(index.Integer));
                int count = Math.Max(totals[0] - Math.Sign(totals[1]) + Math.Sign(totals[2]), Math.Sign(totals[3]));
                if (count > 0) state["visitCounts"][path] = state["visitCounts"][path] ?? count;
            }
            foreach (var row in GetRows("assignments").Where(row => PassesTests(row[0]))) state["variablesState"][row[1].Text] = Json.Parse(row[2].Text);
            if (upgrade["program"] != null) RunProgram();
            foreach (string name in saved["flows"].Keys) state["flows"][name] = MapFlow(name, saved["flows"][name]);
            var reviews = GetRows("reviews").Where(row => PassesTests(row[0]))
                .Select(row => string.Concat(row.Items.Skip(1).Select(part => part.Value as string ?? upgrade["phrases"][part.Integer].Text)));
            return new LoadResult { IsMigrated = true, StateJson = FormatState(state), Reviews = reviews.Union(notices).ToList() };
        }

        /// <summary>Runs the writer's rules and the inferred conversions, which are a small story in the plan.</summary>
        void RunProgram()
        {
            Func<string, Json, Json> replaceTarget = (table, token) =>
                LookUp(table, token["^->"]?.Text ?? "") == null ? null : token.With("^->", LookUp(table, token["^->"].Text));
            var call = CreateCallState(new List<Json> { CreateFrame(StoryStart) }, 0);
            foreach (string key in new[] { "variablesState", "visitCounts", "turnIndices" }) call[key] = new Json();
            foreach (string variable in GetTable("programInputs").Keys)
            {
                var input = upgrade["programInputs"][variable];
                var token = saved["variablesState"][input[0].Text] ?? Json.Parse(input[1].Text);
                call["variablesState"][variable] = replaceTarget("inputTargets", token) ?? token;
            }
            foreach (string path in GetTable("programCounts").Keys)
            {
                var input = upgrade["programCounts"][path];
                call["visitCounts"][path] = Math.Max(GetCount(saved, input[0].Text) - Math.Sign(CountFacts(input[1].Integer)), 0);
                call["turnIndices"][path] = saved["turnIndices"][input[0].Text];
            }
            string error;
            var results = runtime.RunProgram(upgrade["program"].Text, FormatState(call), out error);
            var label = upgrade["statementLabels"][results[upgrade["progressVariable"].Text]?.Integer ?? 0];
            if (error != null) throw new InktermException(InktermErrorCode.RuleFailed, $"{label.Text} fails on this save: {error}");
            foreach (string variable in GetTable("programOutputs").Keys)
            {
                var token = results[variable] ?? 0;
                state["variablesState"][LookUp("programOutputs", variable)] = replaceTarget("outputTargets", token) ?? MapValue(token, "programItems");
            }
        }

        /// <summary>Returns the migrated state, with one flow that runs the frames as a host call.</summary>
        Json CreateCallState(List<Json> frames, int choiceCount)
        {
            var choice = new Json { ["text"] = "", ["index"] = 0, ["originalChoicePath"] = "", ["originalThreadIndex"] = 0, ["targetPath"] = "0" };
            var flow = CreateFlow(ReplaceInnermost(frames, frames.Last().With("type", HostCall)))
                .With("currentChoices", Json.FromItems(Enumerable.Repeat(choice, choiceCount)));
            return state.With("flows", new Json { [DefaultFlow] = flow }).With("currentFlowName", DefaultFlow).With("evalStack", Json.FromItems());
        }

        Json MapFlow(string name, Json flow)
        {
            string target = FindRedirect(flow);
            if (target != null)
            {
                for (string path = target; path != ""; path = GetParent(path))
                {
                    state["visitCounts"][path] = GetCount(state, path) + 1;
                    state["turnIndices"][path] = state["turnIdx"];
                }
                bool canReturn = GetRows("returningTargets").Any(path => path.Text == target);
                return ResumeFlow(name, canReturn ? ListTunnelFrames(flow) : new List<Json>(), JoinPath(target, 0));
            }
            List<Json> savedThreads = flow["callstack"]["threads"].Items, savedChoices = flow["currentChoices"].Items, threads = new List<Json>();
            foreach (var thread in savedThreads)
            {
                bool isSuspended = threads.Count < savedThreads.Count - 1;
                string position = GetPosition(thread["callstack"].Items.Last());
                var frames = MapFrames(thread["callstack"].Items, MapPosition(isSuspended ? "callSites" : "resumePoints", position));
                if (frames == null) return ResumeFlow(name, thread["callstack"].Items, MapPosition("resumePoints", position, isSuspended ? 1 : 0));
                string knotPath = MapContainer(GetKnotPath(thread["previousContentObject"]?.Text ?? ""));
                threads.Add(CreateThread(frames, thread["threadIndex"].Integer, knotPath == "" ? null : knotPath));
            }
            var newFlow = flow.With("callstack", flow["callstack"].With("threads", Json.FromItems(threads))).With("choiceThreads", new Json());
            var choices = MapChoices(flow, newFlow);
            // A choice without text is a fallback, which the runtime takes only while it generates a menu.
            if (choices.Count >= savedChoices.Count || IsRunning(flow) || choices.Any(choice => choice["text"].Text != ""))
                return newFlow.With("currentChoices", Json.FromItems(choices));
            var lastChoice = savedChoices.Last();
            string start = GetMenuStart(GetParent(lastChoice["targetPath"].Text));
            if (start != null) notices.Add(NoChoices);
            return ResumeFlow(name, GetChoiceFrames(flow, lastChoice), start ?? MapPosition("resumePoints", GetChoicePoint(lastChoice), 1));
        }

        string FindRedirect(Json flow)
        {
            var choicePoints = IsRunning(flow) ? new List<string>() : flow["currentChoices"].Items.ConvertAll(GetChoicePoint);
            // A host call overwrites the last executed path, so the last choice also identifies the knot.
            var positions = IsRunning(flow)
                ? new List<string> { GetPosition(ListTunnelFrames(flow).Last()) }
                : new List<string> { flow["callstack"]["threads"].Items.Last()["previousContentObject"]?.Text, choicePoints.LastOrDefault() };
            // A flow in a tunnel is also in the knot of its call, which matters once that call is removed.
            positions.AddRange(ListPositions(flow).Where(position => MapPosition("callSites", position) == null));
            var knotPaths = positions.Where(path => !string.IsNullOrEmpty(path) && path != StoryStart).Select(GetKnotPath);
            var keys = choicePoints.Concat(knotPaths).Concat(ListEndings(flow));
            return keys.Select(key => LookUp("redirects", key)).FirstOrDefault(path => path != null);
        }

        /// <summary>Returns a flow that continues at the new position, or else after the nearest call that remains.</summary>
        Json ResumeFlow(string name, List<Json> savedFrames, string position)
        {
            if (name == state["currentFlowName"].Text) state["evalStack"] = Json.FromItems();
            while (savedFrames.Any())
            {
                var frames = MapFrames(savedFrames, position == "" ? null : position);
                if (frames != null) return CreateFlow(ReplaceInnermost(frames, frames.Last().With("exp", false)));
                savedFrames = ListCallers(savedFrames);
                position = savedFrames.Any() ? MapPosition("resumePoints", GetPosition(savedFrames.Last()), 1) : null;
            }
            if (position == null && upgrade["restartFrames"] != null) return CreateFlow(Json.Parse(upgrade["restartFrames"].Text).Items);
            return CreateFlow(new List<Json> { CreateFrame(position ?? StoryStart) });
        }

        /// <summary>Returns the choices that the new story offers, and adds their threads to newFlow.</summary>
        List<Json> MapChoices(Json flow, Json newFlow)
        {
            var offers = new List<Json>();
            var groupsByTarget = new Json();
            foreach (var run in ListGroupRuns(flow))
            {
                var choices = run.Choices
                    .Select(choice => choice.With("originalChoicePath", MapPosition("callSites", GetChoicePoint(choice)))
                        .With("targetPath", MapContainer(choice["targetPath"].Text)))
                    .Where(choice => choice["originalChoicePath"] != null && choice["targetPath"] != null).ToList();
                string start = GetMenuStart(run.Group);
                var frames = MapFrames(run.Frames, start ?? choices.Select(GetChoicePoint).FirstOrDefault());
                if (frames == null) continue;
                frames.Last()["temp"][ReturnTarget] = null;
                foreach (var choice in start == null ? choices : RebuildMenu(run.Group, choices, frames, offers.Count))
                {
                    // Two groups that were merged each rebuild the same menu.
                    string target = choice["targetPath"].Text, point = GetChoicePoint(choice);
                    if ((groupsByTarget[target] = groupsByTarget[target] ?? run.Group).Text != run.Group) continue;
                    Json threadIndex = newFlow["callstack"]["threadCounter"] = newFlow["callstack"]["threadCounter"].Integer + 1;
                    newFlow["choiceThreads"][threadIndex.ToString()] = CreateThread(ReplaceInnermost(frames, MoveFrame(frames.Last(), point)), threadIndex.Integer, point);
                    offers.Add(choice.With("index", offers.Count).With("originalThreadIndex", threadIndex));
                }
            }
            return offers;
        }

        /// <summary>One evaluation of a group of choices.</summary>
        sealed class GroupRun
        {
            public string Group, Key;
            public List<Json> Frames, Choices = new List<Json>();
        }

        /// <summary>Returns the runs that offer a choice, and each that they prove to have offered none.</summary>
        List<GroupRun> ListGroupRuns(Json flow)
        {
            var runs = new List<GroupRun>();
            foreach (var choice in flow["currentChoices"].Items)
            {
                var frames = GetChoiceFrames(flow, choice);
                string target = choice["targetPath"].Text, group = GetParent(target);
                string key = $"{group} {Json.FromItems(ListCallers(frames))} {(frames.Last()["temp"] ?? new Json()).With(ReturnTarget, null)}";
                // A thread that runs twice can offer the same choice twice.
                if (runs.LastOrDefault()?.Key != key || runs.Last().Choices.Any(other => other["targetPath"].Text == target))
                    runs.Add(new GroupRun { Group = group, Key = key, Frames = frames });
                runs.Last().Choices.Add(choice);
            }
            foreach (var offered in runs.ToList())
            {
                var order = GetTable("groupOrders")[offered.Group]?.Items.ConvertAll(group => group.Text) ?? new List<string>();
                foreach (string group in order.Where(group => runs.All(run => run.Group != group)))
                {
                    int index = runs.FindIndex(run => order.IndexOf(run.Group) > order.IndexOf(group));
                    if (index >= 0 || !IsRunning(flow)) runs.Insert(index < 0 ? runs.Count : index, new GroupRun { Group = group, Frames = offered.Frames });
                }
            }
            return runs;
        }

        string GetMenuStart(string group)
        {
            var menu = GetTable("menus")[group];
            return menu == null ? null : JoinPath(menu[3]?.Text ?? MapContainer(group), menu[0]);
        }

        /// <summary>Returns the choices in their new order, with the changed ones evaluated from the innermost frame.</summary>
        IEnumerable<Json> RebuildMenu(string group, IEnumerable<Json> choices, List<Json> frames, int choiceCount)
        {
            var menu = upgrade["menus"][group];
            var indexPattern = new Regex($"^{Regex.Escape(JoinPath(frames.Last()["cPath"].Text, ""))}([0-9]+)");
            Func<Json, int> getIndex = choice =>
                indexPattern.IsMatch(GetChoicePoint(choice)) ? int.Parse(indexPattern.Match(GetChoicePoint(choice)).Groups[1].Value) : int.MaxValue;
            Func<Json, bool> isChanged = choice => menu[1].Items.Any(index => index.Integer == getIndex(choice));
            if (menu[1].Items.Any())
            {
                var call = CreateCallState(frames, choiceCount);
                // The saved counts already include this turn's visit to each sequence in the texts.
                foreach (var path in menu[2].Items) call["visitCounts"] = call["visitCounts"].With(path.Text, Math.Max(GetCount(state, path.Text) - 1, 0));
                var generated = runtime.GenerateChoices(FormatState(call));
                if (generated == null) notices.Add(ChoicesFailed);
                else choices = choices.Where(choice => !isChanged(choice)).Concat(generated.Where(isChanged));
            }
            return choices.OrderBy(getIndex).ToList();
        }
    }

    /// <summary>Reads, validates and builds the parts of a save.</summary>
    internal static class Saves
    {
        public const string StampKey = "inktermVersion", DefaultFlow = "DEFAULT_FLOW", ReturnTarget = "$r", StoryStart = "0";
        public const int Tunnel = 0, Function = 1, HostCall = 2;
        const int MinVersion = 8, MaxVersion = 10;
        static readonly string[] FlowKeys = { "outputStream", "currentChoices", "choiceThreads" };
        static readonly object[] OutputCommands = { "<>", "#", "/#", "str" };

        /// <summary>Returns the save in the shape of version 10. Version 8 has its only flow at the top level.</summary>
        public static Json ParseSave(string json)
        {
            var saved = Json.Parse(json);
            int version = saved["inkSaveVersion"]?.Value as int? ?? 0;
            if (version < MinVersion) throw new FormatException($"it has no inkSaveVersion of {MinVersion} or more");
            if (version > MaxVersion) throw new InktermException(InktermErrorCode.NewerVersion, $"The save's inkSaveVersion, {version}, is of a newer runtime.");
            var flatFlow = new Json { ["callstack"] = saved["callstackThreads"] };
            foreach (string key in FlowKeys) flatFlow[key] = saved[key];
            foreach (string key in FlowKeys.Concat(new[] { "callstackThreads" })) saved[key] = null;
            saved["flows"] = saved["flows"] ?? new Json { [DefaultFlow] = flatFlow };
            saved["currentFlowName"] = saved["currentFlowName"] ?? DefaultFlow;
            RequireFields<int>(saved, "storySeed", "previousRandom?");
            RequireFields<string>(saved, "currentDivertTarget?", StampKey + "?");
            Require(saved["flows"][saved["currentFlowName"].Text] != null, "currentFlowName");
            Require(saved["visitCounts"].Values.Concat(saved["turnIndices"].Values).All(IsCount) && IsCount(saved["turnIdx"]), "a count");
            Require(saved["variablesState"].Values.Concat(saved["evalStack"].Items).All(IsValue), "a value");
            saved["flows"].Values.ForEach(ValidateFlow);
            return saved;
        }

        /// <summary>The runtime loads much that it then fails on.</summary>
        static void ValidateFlow(Json flow)
        {
            RequireFields<int>(flow["callstack"], "threadCounter");
            Require(flow["callstack"]["threads"].Items.Any(), "threads");
            Require(flow["outputStream"].Items.All(token => IsValue(token) || OutputCommands.Contains(token.Value) || token["#"]?.Value is string), "outputStream");
            foreach (var thread in ListThreads(flow))
            {
                RequireFields<int>(thread, "threadIndex");
                RequireFields<string>(thread, "previousContentObject?");
                var frames = thread["callstack"].Items;
                bool isStopped = frames.Last()["cPath"] == null && frames.Last()["idx"] == null;
                Require((isStopped ? ListCallers(frames) : frames).All(frame => frame["cPath"].Text != null && frame["idx"].Integer >= 0), "a position");
                Require(frames.All(frame => frame["exp"]?.Value is bool && Tunnel <= frame["type"].Integer && frame["type"].Integer <= HostCall), "a frame");
                Require(frames.All(frame => frame["temp"]?.Values.All(token => IsValue(token) && !(token["ci"]?.Integer > frames.Count)) ?? true), "a temp");
            }
            foreach (var choice in flow["currentChoices"].Items)
            {
                RequireFields<int>(choice, "index", "originalThreadIndex");
                RequireFields<string>(choice, "text", "originalChoicePath", "targetPath");
                Require(GetChoiceFrames(flow, choice).Any() && (choice["tags"]?.Items.All(tag => tag.Value is string) ?? true), "a choice");
            }
        }

        static bool IsCount(Json number) => number?.Value as int? >= -1;

        static bool IsValue(Json token)
        {
            if (token.Value is string) return Regex.IsMatch(token.Text, @"^(\^|\n\z|void\z)");
            if (token["list"] != null)
                return token["list"].Values.All(number => number.Value is int) && (token["origins"]?.Items.All(name => name.Value is string) ?? true);
            return token.Value is ValueType || token["^->"]?.Value is string || (token["^var"]?.Value is string && IsCount(token["ci"]));
        }

        /// <summary>A key that ends in "?" is optional.</summary>
        static void RequireFields<T>(Json json, params string[] keys)
        {
            foreach (string key in keys) Require(json[key.TrimEnd('?')]?.Value is T || (key.Last() == '?' && json[key.TrimEnd('?')] == null), key.TrimEnd('?'));
        }

        public static void Require(bool isValid, string subject)
        {
            if (!isValid) throw new FormatException($"{subject} is missing or invalid");
        }

        public static string FormatState(Json state)
        {
            if (state["inkSaveVersion"].Integer > MinVersion) return state.ToString();
            var flow = state["flows"][DefaultFlow];
            state = state.With("callstackThreads", flow["callstack"]).With("flows", null).With("currentFlowName", null);
            foreach (string key in FlowKeys) state[key] = flow[key];
            return state.ToString();
        }

        public static List<Json> GetChoiceFrames(Json flow, Json choice)
        {
            var index = choice["originalThreadIndex"];
            var thread = flow["callstack"]["threads"].Items.Find(candidate => candidate["threadIndex"].Integer == index.Integer);
            return (thread ?? flow["choiceThreads"][index.ToString()])["callstack"].Items;
        }

        /// <summary>Returns the position of each frame of the flow, except those at choice points.</summary>
        public static IEnumerable<string> ListPositions(Json flow) =>
            flow["callstack"]["threads"].Items.SelectMany(thread => thread["callstack"].Items)
                .Concat(flow["currentChoices"].Items.SelectMany(choice => ListCallers(GetChoiceFrames(flow, choice))))
                .Select(GetPosition).Where(position => position != "");

        /// <summary>Returns the position "END" if the flow has finished.</summary>
        public static string[] ListEndings(Json flow) => flow["currentChoices"].Items.Any() || IsRunning(flow) ? new string[0] : new[] { "END" };

        /// <summary>Returns the frames of the last choice, or else of the main thread, without those of functions.</summary>
        public static List<Json> ListTunnelFrames(Json flow) => flow["currentChoices"].Items.Any() && !IsRunning(flow)
            ? GetChoiceFrames(flow, flow["currentChoices"].Items.Last())
            : flow["callstack"]["threads"][0]["callstack"].Items.FindAll(frame => frame["type"].Integer != Function);

        public static Json CreateFlow(List<Json> frames)
        {
            var callStack = new Json { ["threads"] = Json.FromItems(CreateThread(frames, 0, null)), ["threadCounter"] = 0 };
            return new Json { ["callstack"] = callStack, ["outputStream"] = Json.FromItems(), ["currentChoices"] = Json.FromItems() };
        }

        public static Json CreateThread(List<Json> frames, int index, string previousPath) =>
            new Json { ["callstack"] = Json.FromItems(frames), ["threadIndex"] = index, ["previousContentObject"] = previousPath };

        public static IEnumerable<Json> ListThreads(Json flow) => flow["callstack"]["threads"].Items.Concat((flow["choiceThreads"] ?? new Json()).Values);
        public static Json CreateFrame(string position) => MoveFrame(new Json { ["exp"] = false, ["type"] = Tunnel }, position);
        public static Json MoveFrame(Json frame, string position) => frame.With("cPath", GetParent(position)).With("idx", int.Parse(GetName(position)));
        public static bool IsRunning(Json flow) => flow["callstack"]["threads"].Items.Last()["callstack"].Items.Last()["cPath"] != null;
        public static int GetCount(Json state, string path) => state["visitCounts"][path]?.Integer ?? 0;
        public static string GetPosition(Json frame) => frame["cPath"] == null ? "" : JoinPath(frame["cPath"].Text, frame["idx"].Integer);
        public static string GetChoicePoint(Json choice) => choice["originalChoicePath"].Text;
        public static List<Json> ListCallers(List<Json> frames) => frames.GetRange(0, frames.Count - 1);
        public static List<Json> ReplaceInnermost(List<Json> frames, Json innermost) => ListCallers(frames).Concat(new[] { innermost }).ToList();
    }

    internal static class Paths
    {
        static readonly string[] PathTables = { "positionRegions", "visitRegions", "containers", "resumePoints", "callSites", "menus" };

        public static string JoinPath(string parent, object name) => parent == "" ? $"{name}" : $"{parent}.{name}";
        public static string GetParent(string path) => path.Substring(0, Math.Max(path.LastIndexOf('.'), 0));
        public static string GetName(string path) => path.Substring(path.LastIndexOf('.') + 1);

        /// <summary>Returns the knot or knot.stitch that contains the path.</summary>
        public static string GetKnotPath(string path) => Regex.Match(path, @"^(?:(?:^|\.)(?![0-9]+(?:\.|$))[^-$ .]+(?![^.])){0,2}").Value;

        /// <summary>In the tree "paths", "#N" ends a key of PathTables[N].</summary>
        public static void FlattenTables(Json upgrade)
        {
            foreach (string name in upgrade.Keys.Where(key => upgrade[key].IsObject)) upgrade[name] = FlattenTable(upgrade[name], "", new Json());
            foreach (string name in PathTables) upgrade[name] = new Json();
            foreach (string key in (upgrade["paths"] ?? new Json()).Keys)
            {
                string[] parts = Regex.Split(key, @"\.?#");
                upgrade[PathTables[parts.Length > 1 ? int.Parse(parts[1]) : 0]][parts[0]] = upgrade["paths"][key];
            }
        }

        /// <summary>Adds the entries of the tree to the table, by full paths. The plan nests the keys that share a prefix, and has false for null.</summary>
        static Json FlattenTable(Json tree, string parent, Json table)
        {
            foreach (string name in tree.Keys)
            {
                string path = name == "" ? parent : JoinPath(parent, name);
                if (tree[name].IsObject) FlattenTable(tree[name], path, table);
                else table[path] = tree[name].Value is bool ? new Json(null) : tree[name];
            }
            return table;
        }
    }

    /// <summary>A view of a value from ink's JSON parser. A property throws if the value has another type.</summary>
    internal sealed partial class Json
    {
        public readonly object Value;

        public Json() : this(new Dictionary<string, object>()) { }
        public Json(object value) { Value = value; }

        public static implicit operator Json(string text) => text == null ? null : new Json(text);
        public static implicit operator Json(int number) => new Json(number);
        public static implicit operator Json(bool value) => new Json(value);
        public static Json FromItems(params Json[] items) => FromItems(items.AsEnumerable());
        public static Json FromItems(IEnumerable<Json> items) => new Json(items.Select(item => item.Value).ToList());
        public static Json FromTexts(IEnumerable<string> texts) => new Json(texts.ToList<object>());

        Dictionary<string, object> Members => (Dictionary<string, object>)Value;
        public bool IsObject => Value is Dictionary<string, object>;
        public string Text => (string)Value;
        public int Integer => (int)Value;
        public List<Json> Items => ((List<object>)Value).ConvertAll(item => new Json(item));
        public List<string> Keys => Members.Keys.ToList();
        public List<Json> Values => Members.Values.Select(value => new Json(value)).ToList();

        /// <summary>An item past the end is null.</summary>
        public Json this[int index] => index < ((List<object>)Value).Count ? new Json(((List<object>)Value)[index]) : null;

        /// <summary>A missing member is null, and assigning null removes one.</summary>
        public Json this[string key]
        {
            get { return IsObject && Members.ContainsKey(key) ? new Json(Members[key]) : null; }
            set { if (value == null) Members.Remove(key); else Members[key] = value.Value; }
        }

        /// <summary>Returns a shallow copy with one member replaced.</summary>
        public Json With(string key, Json value) => new Json(new Dictionary<string, object>(Members)) { [key] = value };
    }
}

#if !INKTERM_WITHOUT_INK // All that depends on inkle's runtime.
namespace Inkterm
{
    using System.Runtime.CompilerServices;
    using Ink.Runtime;

    public sealed partial class InktermLoader
    {
        readonly ConditionalWeakTable<Story, InkRuntime> runtimes = new ConditionalWeakTable<Story, InkRuntime>();

        /// <summary>Replaces story.state.LoadJson(saveJson). Bind the story's external functions first.</summary>
        /// <exception cref="InktermException">The save was not loaded, and the story's state is unchanged.</exception>
        public LoadResult Load(Story story, string saveJson)
        {
            var runtime = runtimes.GetValue(story, CreateRuntime);
            string backupJson = story.state.ToJson();
            try
            {
                var result = MigrateSave(saveJson, runtime);
                ParseSave(result.StateJson)["flows"].Values.ForEach(flow => ValidatePositions(flow, story));
                LoadJson(story, result.StateJson);
                // The runtime approximates a path that does not exist, and only warns.
                if (story.hasWarning) throw new FormatException(story.currentWarnings[0]);
                return result;
            }
            catch (Exception cause)
            {
                LoadJson(story, backupJson);
                if (cause is InktermException) throw;
                throw new InktermException(InktermErrorCode.DamagedSave, $"The save is damaged ({cause.Message}).", cause);
            }
        }

        /// <summary>Replaces story.state.ToJson(), and adds the key "inktermVersion".</summary>
        public string Save(Story story)
        {
            runtimes.GetValue(story, CreateRuntime);
            return AddVersion(story.state.ToJson());
        }

        /// <summary>Requires that each frame and choice of the flow is at a position that the story has.</summary>
        static void ValidatePositions(Json flow, Story story)
        {
            Func<string, Ink.Runtime.Object> findContent = path => story.ContentAtPath(new Path(path)).correctObj;
            foreach (string position in ListThreads(flow).SelectMany(thread => thread["callstack"].Items).Select(GetPosition).Where(position => position != ""))
                Require((findContent(GetParent(position)) as Container)?.content.Count >= int.Parse(GetName(position)), $"the position {position}");
            foreach (var choice in flow["currentChoices"].Items)
            {
                var body = (findContent(GetChoicePoint(choice)) as ChoicePoint)?.choiceTarget;
                Require(body && body == findContent(choice["targetPath"].Text), $"the choice at {GetChoicePoint(choice)}");
            }
        }

        /// <summary>Checks that the plan was made for the story.</summary>
        InkRuntime CreateRuntime(Story story)
        {
            var lists = story.listDefinitions?.lists ?? new List<ListDefinition>();
            var items = lists.SelectMany(list => list.items.Select(item => $"{list.name}.{item.Key.itemName}={(Json)item.Value}"));
            long hash = HashText(string.Concat(items.OrderBy(text => text, StringComparer.Ordinal)), HashContainer(story.mainContentContainer, 0));
            if (hash.ToString("x") == stamp.Split('+').Last()) return new InkRuntime(story);
            throw new InktermException(InktermErrorCode.WrongStory,
                $"The plan is for story build {stamp}, and the game has {hash:x}. Export it again from the story that the game ships.");
        }

        /// <summary>Returns a hash of the container's layout, texts, names, numbers and operators.</summary>
        static long HashContainer(Container container, long hash)
        {
            foreach (var child in container.content)
            {
                var nested = child as Container;
                if (nested == null) hash = HashText(FormatInstruction(child), hash);
                else if (!nested.hasValidName) hash = HashContainer(nested, hash);
                hash = HashText(",", hash);
            }
            foreach (var child in container.namedContent.OrderBy(entry => entry.Key, StringComparer.Ordinal))
                hash = HashContainer((Container)child.Value, HashText(child.Key + ":", hash));
            return HashText(";", hash);
        }

        static string FormatInstruction(Ink.Runtime.Object instruction)
        {
            if (instruction is Divert) return "->";
            if (instruction is ChoicePoint) return ((ChoicePoint)instruction).onceOnly ? "*" : "+";
            object value = (instruction as Value)?.valueObject;
            if (value is InkList) return string.Join(" ", ((InkList)value).Values.Select(number => $"{(Json)number}").OrderBy(text => text, StringComparer.Ordinal));
            if (value is int || value is float || value is bool)
                return Math.Abs(Convert.ToDouble(value)) < 1 << 24 ? ((long)(Convert.ToDouble(value) * 1024)).ToString(CultureInfo.InvariantCulture) : "";
            return value as string ?? (instruction as VariableAssignment)?.variableName
                ?? (instruction as VariableReference)?.name ?? (instruction as NativeFunctionCall)?.name ?? "";
        }

        static void LoadJson(Story story, string json)
        {
            story.state.ResetErrors();
            story.state.LoadJson(json);
        }

        sealed class InkRuntime : IRuntime
        {
            readonly Story story;

            public InkRuntime(Story story) { this.story = story; }

            public List<Json> GenerateChoices(string stateJson) => RunLine(story, stateJson) != null ? null : story.state.generatedChoices.ConvertAll(
                choice => new Json
                {
                    ["text"] = choice.text,
                    ["tags"] = Json.FromTexts(choice.tags ?? new List<string>()),
                    ["originalChoicePath"] = choice.sourcePath,
                    ["targetPath"] = choice.pathStringOnChoice,
                });

            public Json RunProgram(string storyJson, string stateJson, out string error)
            {
                var program = new Story(storyJson);
                error = RunLine(program, stateJson);
                return Json.Parse(program.state.ToJson())["variablesState"];
            }

            /// <summary>Loads the state and continues for one line. Returns the first error, or null.</summary>
            static string RunLine(Story runner, string stateJson)
            {
                LoadJson(runner, stateJson);
                string error = null;
                Ink.ErrorHandler handleError = (message, type) => error = error ?? (type == Ink.ErrorType.Error ? message : null);
                runner.onError += handleError;
                try
                {
                    runner.Continue();
                    return error;
                }
                catch (Exception cause)
                {
                    return cause.Message;
                }
                finally
                {
                    runner.onError -= handleError;
                }
            }
        }
    }

    // SimpleJson reads and writes only containers, so each value is wrapped in an array.
    internal sealed partial class Json
    {
        public static Json Parse(string text) => new Json(SimpleJson.TextToArray($"[{text.TrimStart('\uFEFF')}]").Single());

        public override string ToString()
        {
            var writer = new SimpleJson.Writer();
            FromItems(this).WriteTo(writer);
            string text = writer.ToString();
            return text.Substring(1, text.Length - 2);
        }

        void WriteTo(SimpleJson.Writer writer)
        {
            if (Value is string) writer.Write(Text);
            else if (Value is int) writer.Write(Integer);
            else if (Value is float) writer.Write((float)Value);
            else if (Value is bool) writer.Write((bool)Value);
            else if (Value == null) writer.WriteNull();
            else if (IsObject) writer.WriteObject(inner => Keys.ForEach(key => inner.WriteProperty(key, this[key].WriteTo)));
            else
            {
                writer.WriteArrayStart();
                Items.ForEach(item => item.WriteTo(writer));
                writer.WriteArrayEnd();
            }
        }
    }
}
#endif
