"""The files that `inkterm export` writes."""

import json
from importlib.resources import files
from typing import Any

PLAN_FILE_NAME = "migration-plan.json"
_COMMONJS_EXPORT = 'if (typeof module === "object") module.exports = { InktermLoader, InktermError };'


def create_bundle(plan: dict[str, Any]) -> dict[str, str]:
    """Return the text of each file, by name."""
    directory = files("inkterm.migration") / "loaders"
    script, types, csharp = (
        (directory / name).read_text("utf-8")
        for name in ("inkterm-loader.js", "inkterm-loader.d.ts", "InktermLoader.cs")
    )
    plan_json = json.dumps(plan, separators=(",", ":"))
    return {
        PLAN_FILE_NAME: plan_json + "\n",
        # A page opened from file:// cannot fetch JSON. An object literal would misread the key __proto__.
        "migration-plan.js": f"var migrationPlan = JSON.parse({json.dumps(plan_json)});\n",
        "inkterm-loader.js": script,
        "inkterm-loader.d.ts": types,
        "inkterm-loader.mjs": script.replace(_COMMONJS_EXPORT, "export { InktermLoader, InktermError };"),
        "inkterm-loader.d.mts": types,
        "InktermLoader.cs": csharp,
    }
