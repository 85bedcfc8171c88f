// Reads a fixture from standard input, applies the C# loader's tables to each save, and prints the results.
// It has no ink runtime: each run of ink returns what Python's returned, and its state is printed for comparison.
using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Text.RegularExpressions;

namespace Inkterm.Internal
{
    sealed class TableDriver : IRuntime
    {
        readonly List<Json> calls = new List<Json>();
        Json recordedCalls;

        public List<Json> GenerateChoices(string stateJson)
        {
            var choices = ReplayCall(stateJson)["result"];
            return choices.Value == null ? null : choices.Items;
        }

        public Json RunProgram(string storyJson, string stateJson, out string error)
        {
            var call = ReplayCall(stateJson);
            error = call["error"].Text;
            return call["result"];
        }

        Json ReplayCall(string stateJson)
        {
            calls.Add(Json.Parse(stateJson).With(Saves.StampKey, null));
            return recordedCalls[calls.Count - 1];
        }

        static Json MigrateSave(InktermLoader loader, Json testCase)
        {
            var driver = new TableDriver { recordedCalls = testCase["calls"] };
            Json output;
            try
            {
                var result = loader.MigrateSave(testCase["save"].Text, driver);
                output = new Json { ["state"] = Json.Parse(result.StateJson), ["reviews"] = Json.FromTexts(result.Reviews) };
            }
            catch (Exception error)
            {
                var code = (error as InktermException)?.Code ?? InktermErrorCode.DamagedSave;
                output = new Json { ["error"] = Regex.Replace(code.ToString(), @"\B[A-Z]", "-$0").ToLowerInvariant() };
            }
            return output.With("calls", Json.FromItems(driver.calls));
        }

        static void Main()
        {
            Console.OutputEncoding = new System.Text.UTF8Encoding(false);
            var fixture = Json.Parse(Console.In.ReadToEnd());
            var loader = new InktermLoader(fixture["plan"].ToString());
            Console.Write(Json.FromItems(fixture["cases"].Items.Select(testCase => MigrateSave(loader, testCase))));
        }
    }

    /// <summary>A stand-in for ink's SimpleJson. Mono's own JSON library does not keep the order of keys.</summary>
    partial class Json
    {
        public static Json Parse(string text) => ReadValue(new Queue<string>(
            Regex.Matches(text, @"""(?>[^""\\]+|\\.)*""|[\w.+-]+|[\[\]{}]").Cast<Match>().Select(match => match.Value)));

        static Json ReadValue(Queue<string> tokens)
        {
            string token = tokens.Dequeue();
            if (token[0] == '"') return Regex.Unescape(token.Substring(1, token.Length - 2));
            if (token == "null") return new Json(null);
            if (token == "true" || token == "false") return token == "true";
            if (token.Contains(".")) return new Json(float.Parse(token, CultureInfo.InvariantCulture));
            if (token != "[" && token != "{") return int.Parse(token);
            var container = token == "[" ? FromItems() : new Json();
            while (tokens.Peek() != "]" && tokens.Peek() != "}")
            {
                if (container.IsObject) container[ReadValue(tokens).Text] = ReadValue(tokens);
                else ((List<object>)container.Value).Add(ReadValue(tokens).Value);
            }
            tokens.Dequeue();
            return container;
        }

        public override string ToString()
        {
            if (IsObject) return $"{{{string.Join(",", Keys.Select(key => $"{(Json)key}:{this[key]}"))}}}";
            if (Value is List<object>) return $"[{string.Join(",", Items)}]";
            if (Value is float) return ((float)Value).ToString("0.0########", CultureInfo.InvariantCulture);
            if (Value is string) return '"' + Regex.Replace(Text, @"[""\\]", @"\$0").Replace("\n", @"\n") + '"';
            return Value?.ToString().ToLowerInvariant() ?? "null";
        }
    }
}
