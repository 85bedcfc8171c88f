"""Stories that build tools and formatters have wrapped in JavaScript."""

import json

import pytest
from support.exports import compile_json

from inkterm import Story, StoryFileError

TEXT = compile_json('VAR half = 2.0\nIt\'s "late" 🕯 \\\\ {1000 / 3} {half} {-1} {true}')
ROOT = TEXT[TEXT.index("[") : TEXT.rindex("]") + 1]
MINIFIED_ROOT = ROOT.replace("1000", "1e3").replace("true", "!0").replace('"\\n"', "`\n`")

SCRIPTS = {
    "default export": f"export default {TEXT};",
    "named export": f'/* built */ "use strict";\nconst story = {TEXT};\nexport {{ story }};',
    "TypeScript": f"export const story: Record<string, any> = {TEXT} as const;",
    "call": f"(function () {{ play(new inkjs.Story({TEXT})); }})();",
    "JSON.parse": f"module.exports = JSON.parse({json.dumps(TEXT)});",
    "raw template": f"const story = String.raw`\n{TEXT}\n`;",
    "eval": f"eval({json.dumps(f'module.exports = JSON.parse({TEXT!r});')});",
    "unquoted keys": f"var s = {{\n  inkVersion: 21, // ink\n  'root': {ROOT},\n  listDefs: {{}},\n}};",
    "shorthand": f"export const inkVersion = 21, root = {ROOT};\nexport default {{ inkVersion, root }};",
    "minified": f"const e=21,t={MINIFIED_ROOT},n={{}},r={{inkVersion:e,root:t,listDefs:n}};",
    "commented draft": f"/* var old = {compile_json('Old')}; */ var story = {TEXT};",
    "concatenation": f"load({' + '.join(map(json.dumps, (TEXT[:20], TEXT[20:40], TEXT[40:])))}, 1 + x);",
}


@pytest.mark.parametrize("form", SCRIPTS)
def test_wrapped_story_equals_its_json(tmp_path, form):
    (path := tmp_path / "story.js").write_text(SCRIPTS[form], "utf-8")
    assert Story.from_file(path).identity == Story.from_json(TEXT).identity


@pytest.mark.parametrize(
    "script",
    [
        "export default {inkVersion: 21, root: download()};",
        "export default {inkVersion: 21, root: [`^${name}`, null]};",
        f"export default {TEXT[:-20]}",
        "export default {inkVersion: 21, root: " + "[" * 5000 + "]" * 5000 + "};",
    ],
    ids=["call", "substitution", "truncated", "nested"],
)
def test_script_without_valid_literal_is_rejected(tmp_path, script):
    (path := tmp_path / "story.js").write_text(script, "utf-8")
    with pytest.raises(StoryFileError, match=r"story\.js"):
        Story.from_file(path)
