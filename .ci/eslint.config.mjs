// ESLint's recommended rules for every script of the package. The browser's globals are listed by name, so that a
// script which uses anything else of another script must declare it in a `global` comment.
import { createRequire } from "node:module";

const { rules } = createRequire(process.argv[1])("@eslint/js").configs.recommended;
const BROWSER = `addEventListener clearInterval clearTimeout devicePixelRatio document DOMMatrix fetch getSelection history Image
  innerHeight location navigator Path2D requestAnimationFrame ResizeObserver scrollBy scrollTo scrollY sessionStorage setInterval setTimeout
  URLSearchParams window`;

export default [
  {
    files: ["**/*.js"],
    languageOptions: { ecmaVersion: 2022, sourceType: "script", globals: Object.fromEntries(BROWSER.split(/\s+/).map((name) => [name, "readonly"])) },
    rules: { ...rules, eqeqeq: "error", "no-var": "error", "prefer-const": "error", "no-unused-vars": ["error", { argsIgnorePattern: "^_" }] },
  },
  { files: ["**/{editor,app}/static/*.js"], languageOptions: { sourceType: "module" } },
];
