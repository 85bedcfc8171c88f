import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { languageOptions: { globals: { ...globals.browser, ...globals.node } } },
  // Players' browsers are older than the tools here.
  { files: ["inkterm/**/*.js"], languageOptions: { sourceType: "script", ecmaVersion: 2022 } },
  { files: ["tests/loaders/web_game/*.js"], languageOptions: { sourceType: "script" } },
];
