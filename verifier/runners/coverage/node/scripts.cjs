// Finds where the probes are in a script that V8 has compiled, which may have been transformed or bundled.
const { Buffer } = require("buffer");
const { readFileSync, realpathSync, statSync, writeFileSync } = require("fs");
const { SourceMap } = require("module");
const { basename, dirname, isAbsolute, resolve } = require("path");
const { fileURLToPath } = require("url");

const { parse } = JSON;
const LINE_END = /\r\n|[\n\r\u2028\u2029]/g;
// Jest up to 29 and Vitest put this before the code that the source map describes.
const WRAPPER = /^(\(\{"Object\.<anonymous>":function\(.*?\)\{|'use strict';async \(.*?\)=>\{\{)/;
// Compilers give no place to a bracket, or to the `return` that they put before the body of an arrow function.
const OFTEN_UNMAPPED = /(return )?(\((?!\)))?/y;
const DRIVES_ANOTHER_ENGINE =
  /\/node_modules\/((playwright|puppeteer)-core|karma|(selenium-)?webdriver|cypress|miniflare|@vitest\/browser)\//;

exports.placeFinder = (plan, pending, ask, record) => {
  const names = new Set(Object.keys(plan.files).map((path) => basename(path)));
  const shortest = Math.min(...Object.values(plan.files).map((file) => file.text.length));
  const known = new Map();
  const ownScripts = new Map();
  const sourceOf = ({ scriptId }) => ask("getScriptSource", { scriptId }).scriptSource;

  // Return the places at which to stop in a script, each with the ids of its probes and of those that it guards.
  function placesIn(script) {
    if (script.url.startsWith("node:") || script.scriptLanguage === "WebAssembly") return [];
    const path = pathOf(script.url);
    if (dirname(path) === __dirname || isInstalled(path)) return [];
    if (path.startsWith(`${plan.root}/`)) ownScripts.set(script.scriptId, path);
    const key = `${script.hash} ${path}`;
    if (!known.has(key)) known.set(key, search(script, realPath(path)));
    return known.get(key).map((place) => ({ ...place, location: { ...place.at, scriptId: script.scriptId } }));
  }

  // Tell whether a file is of an installed package, and record what that says of the run.
  function isInstalled(path) {
    if (!path.replace(plan.root, "").includes("/node_modules/")) return false;
    if (DRIVES_ANOTHER_ENGINE.test(path)) record("lost", "a browser");
    // A package manager may have installed a copy of one of the project's own packages.
    if (names.has(basename(path))) record("copy", path);
    return true;
  }

  function search(script, path) {
    const map = mapOf(script, path);
    const origins = map?.sources ?? [path];
    const own = origins.filter((origin) => origin?.startsWith(`${plan.root}/`));
    for (const origin of own) record("loaded", origin);
    // What was evaluated, or built in a temporary folder, will be gone when the record is read.
    if (own.length === 0 && script.length * 2 >= shortest) keepCopy(script);
    const probed = new Set(origins.filter((origin) => plan.files[origin]));
    if (map && plan.files[path]) probed.add(path);
    if (probed.size === 0) return [];

    record("searched", script.url);
    const source = sourceOf(script);
    const trace = map ? throughMap(script, source, map) : directly(script, source, path);
    const tokens = tokensIn(script, source).map((at) => ({ at, traced: trace(at) }));
    const places = new Map();
    for (const origin of probed) {
      for (const { ids, guarded, start, end, holes } of plan.files[origin].spans) {
        if (![...ids, ...guarded].some((id) => pending.has(id))) continue;
        const isInside = ({ origin: file, offset }) =>
          file === origin && start <= offset && offset < end && !holes.some(([a, b]) => a < offset && offset < b);
        const inside = tokens.filter(({ traced }) => traced.offset < end && traced.offset >= start && isInside(traced));
        const at = inside.length > 0 && firstStop(inside[0].at, inside.at(-1).at, (stop) => isInside(trace(stop)));
        const key = `${at?.lineNumber}:${at?.columnNumber}`;
        const other = places.get(key) ?? { ids: [], guarded: [] };
        if (at) places.set(key, { at, ids: [...other.ids, ...ids], guarded: [...other.guarded, ...guarded] });
        else for (const id of ids) record("unknown", id);
      }
    }
    return [...places.values()];
  }

  function keepCopy(script) {
    const copy = `${__dirname}/copy-${script.hash}`;
    writeFileSync(copy, sourceOf(script));
    record("copy", copy);
  }

  // Code that a compiler adds after a statement may be mapped to it too, so only the first stop counts.
  // V8 stops optimising each function that it is asked about, so it is asked about as little as will do.
  function firstStop(start, last, isInside) {
    const range = { start, end: { ...last, columnNumber: last.columnNumber + 1 } };
    const stops = (restrictToFunction) => ask("getPossibleBreakpoints", { ...range, restrictToFunction }).locations;
    const counts = (stop) => stop.type !== "return" && isInside(stop);
    return stops(true).find(counts) ?? stops(false).find(counts);
  }

  function directly(script, source, origin) {
    const { text } = plan.files[origin];
    const code = text.replace(/^#!.*/, "");
    const found = source.indexOf(code);
    if (found < 0 && !isStripped(source, text)) return () => ({});
    const shift = found < 0 ? 0 : found - (text.length - code.length);
    const starts = lineStarts(source);
    return (at) => {
      const [line, column] = inSource(script, at);
      return { origin, offset: starts[line] + column - shift };
    };
  }

  function throughMap(script, source, map) {
    const decoded = new SourceMap({ ...map.payload, sources: map.sources.map((_, index) => String(index)) });
    const wrapper = WRAPPER.exec(source)?.[0].length ?? 0;
    const sourceStarts = lineStarts(source);
    const starts = map.sources.map((origin, index) => isCurrent(map, index) && lineStarts(plan.files[origin].text));
    return (at) => {
      const [line, column] = inSource(script, at);
      OFTEN_UNMAPPED.lastIndex = sourceStarts[line] + column;
      const skipped = OFTEN_UNMAPPED.exec(source)?.[0].length ?? 0;
      const entry = decoded.findEntry(line, column + skipped - (line === 0 ? wrapper : 0));
      const lines = starts[entry.originalSource];
      if (!lines || entry.generatedLine !== line) return {};
      return { origin: map.sources[entry.originalSource], offset: lines[entry.originalLine] + entry.originalColumn };
    };
  }

  // Tell whether a source of a map has probes, and was built as it is now.
  function isCurrent(map, index) {
    const file = plan.files[map.sources[index]];
    if (!file) return false;
    const content = map.payload.sourcesContent?.[index];
    const plain = (text) => text.replace(/^\uFEFF?(#!.*)?/, "").replaceAll("\r\n", "\n");
    if (typeof content === "string") return plain(content) === plain(file.text);
    return statSync(map.script, { throwIfNoEntry: false })?.mtimeMs >= statSync(map.sources[index]).mtimeMs;
  }

  return { placesIn, isInstalled, ownScripts };
};

function mapOf({ sourceMapURL: url }, path) {
  if (!url) return undefined;
  try {
    const isInline = url.startsWith("data:");
    const file = isInline ? path : resolve(dirname(path), pathOf(url));
    const text = isInline ? Buffer.from(url.slice(url.indexOf(",")), "base64").toString() : readFileSync(file, "utf8");
    const payload = parse(text);
    const sources = payload.sources.map((source) => {
      const named = pathOf(source ?? "");
      return realPath(isAbsolute(named) ? named : resolve(dirname(file), pathOf(payload.sourceRoot ?? ""), named));
    });
    return { payload, sources, script: path };
  } catch {
    return undefined;
  }
}

function pathOf(url) {
  try {
    return url.startsWith("file:") ? fileURLToPath(url) : url.replace(/\?[\w=&.-]*$/, "");
  } catch {
    return url;
  }
}

function realPath(path) {
  try {
    return isAbsolute(path) ? realpathSync.native(path) : path;
  } catch {
    return path;
  }
}

// V8 adds to each position the offsets that the script was compiled with.
function inSource({ startLine, startColumn }, { lineNumber, columnNumber }) {
  const line = lineNumber - startLine;
  return [line, line === 0 ? columnNumber - startColumn : columnNumber];
}

function tokensIn({ scriptId, startLine, startColumn }, source) {
  return source.split(LINE_END).flatMap((text, line) => {
    const columns = Array.from(text.matchAll(/\w+|\S/g), ({ index }) => (line === 0 ? startColumn + index : index));
    return columns.map((columnNumber) => ({ scriptId, lineNumber: startLine + line, columnNumber }));
  });
}

function lineStarts(text) {
  return [0, ...Array.from(text.matchAll(LINE_END), (end) => end.index + end[0].length)];
}

// Node strips types by blanking them, which moves nothing.
function isStripped(source, text) {
  return text.split("").every((character, at) => source[at] === character || /[\s;()]/.test(source[at] ?? "x"));
}
