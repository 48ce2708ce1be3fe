import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["dist", "target", "test-results", "fuzz/target", "**/node_modules"] },
  js.configs.recommended,
  { languageOptions: { globals: globals.browser } },
  { files: ["tools/**", "tests/**", "bench/**", "*.config.js"], languageOptions: { globals: globals.node } },
];
