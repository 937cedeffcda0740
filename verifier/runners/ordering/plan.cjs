// Reads the plan for the runners of JavaScript.
const { writeFileSync } = require("fs");
const { basename } = require("path");
const { files, isSelection, stopsIfMoved } = require("./plan.json");

// A file with a failure that blames nobody would stop every run.
const paths = files.filter(([, , excused]) => excused.length === 0).map(([path]) => path);

function isMeant(wanted, file) {
  if (file === wanted || file.endsWith(`/${wanted}`)) return true;
  // A project may run what it has compiled from its tests, in another folder.
  const compiled = wanted.replace(/\.([cm]?)tsx?$/, ".$1js");
  return compiled !== wanted && basename(compiled) === basename(file);
}

function rank(file = "") {
  const at = paths.findIndex((wanted) => isMeant(wanted, file));
  return at < 0 ? paths.length : at;
}

exports.isSelection = isSelection;
exports.stopsIfMoved = stopsIfMoved;
exports.has = (file) => rank(file) < paths.length;
exports.sorted = (items, fileOf) => [...items].sort((one, other) => rank(fileOf(one)) - rank(fileOf(other)));
// Tests that share a process keep their order: in another, one could prepare another, or no longer spoil it.
exports.movedUp = (items, fileOf) =>
  [...items].sort((one, other) => exports.has(fileOf(other)) - exports.has(fileOf(one)));
// A file that has no tests of its own may have some in any other, so a selection of it runs the whole suite.
exports.isCoveredBy = (found) => paths.every((wanted) => found.some((file = "") => isMeant(wanted, file)));
exports.note = (order) => writeFileSync(`${__dirname}/order`, order);
