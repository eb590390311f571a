// Builds dist/, which is committed so that crdplane compiles without Node. With --check, compares instead.
import { readFileSync, writeFileSync } from "node:fs";
import process from "node:process";
import { build } from "esbuild";

/** dagre's own build has graphlib inside it. */
const BUNDLED = ["@dagrejs/dagre", "@dagrejs/graphlib", "@tanstack/virtual-core", "preact"];

const { outputFiles } = await build({
  entryPoints: { page: "src/main.tsx", style: "src/style.css" },
  outdir: "dist",
  bundle: true,
  minify: true,
  legalComments: "none",
  write: false,
});
const licences = BUNDLED.map((name) => `${name}\n\n${readFileSync(`node_modules/${name}/LICENSE`, "utf8")}`);
for (const { path, text } of [...outputFiles, { path: "dist/LICENSES.txt", text: licences.join("\n\n") }]) {
  if (!process.argv.includes("--check")) {
    writeFileSync(path, text);
  } else if (readFileSync(path, "utf8") !== text) {
    throw new Error(`${path} is not what its source gives: run npm run build`);
  }
}
