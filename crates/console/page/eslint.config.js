import js from "@eslint/js";
import typescript from "typescript-eslint";

const globals = Object.fromEntries(["Buffer", "URL", "console", "setTimeout"].map((name) => [name, "readonly"]));

export default [{ ignores: ["dist"] }, { languageOptions: { globals } }, js.configs.recommended, ...typescript.configs.recommended];
