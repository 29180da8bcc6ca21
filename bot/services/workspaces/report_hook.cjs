// Loaded through NODE_OPTIONS, this has Jest or Vitest run once and write a report, however deep in a project's scripts
// it is started. It then takes itself out of NODE_OPTIONS, so that no test, and nothing that a test starts, sees it.
const fs = require("fs");
const path = require("path");

const JEST = /\/jest(-cli)?\/bin\/jest\.js$/;
const REACT_SCRIPTS = /\/react-scripts\/scripts\/test\.js$/;
const VITEST = /\/vitest\/vitest\.mjs$/;

function program() {
  try {
    return fs.realpathSync(process.argv[1]);
  } catch {
    return process.argv[1] || "";
  }
}

// With `--ci`, Jest fails a test whose snapshot is missing, where it would write one and pass.
function forJest(given, report) {
  const once = REACT_SCRIPTS.test(program()) ? ["--ci", "--watchAll=false"] : ["--ci"];
  const hasReport = given.some((flag) => /^--(outputFile|json$)/.test(flag));
  return hasReport ? once : [...once, "--json", `--outputFile=${report}.json`];
}

function forVitest(given, report) {
  if (given[0] === "bench" || given.some((flag) => flag.startsWith("--outputFile"))) {
    return ["--run"];
  }
  const shown = given.some((flag) => flag.startsWith("--reporter")) ? [] : ["--reporter=default"];
  return ["--run", ...shown, "--reporter=junit", `--outputFile.junit=${report}.xml`];
}

// Jest reads its flags as it loads, and may then run tests in this process, where they would see them too.
function takeBack(added) {
  if (process.mainModule && process.mainModule.loaded) {
    process.argv = process.argv.filter((flag) => !added.includes(flag));
  } else {
    setTimeout(takeBack, 0, added).unref();
  }
}

function unhook() {
  const others = (process.env.NODE_OPTIONS || "").replace(/--require[ =](?:"[^"]*|\S*)report_hook\.cjs"?/, "").trim();
  if (others) {
    process.env.NODE_OPTIONS = others;
  } else {
    delete process.env.NODE_OPTIONS;
  }
}

const isJest = JEST.test(program()) || REACT_SCRIPTS.test(program());
if (isJest || VITEST.test(program())) {
  unhook();
  const given = process.argv.slice(2);
  const report = path.join(__dirname, `${Date.now()}-${process.pid}`);
  const added = (isJest ? forJest : forVitest)(given, report).filter((flag) => !given.includes(flag));
  const dashes = process.argv.indexOf("--");
  process.argv.splice(dashes < 0 ? process.argv.length : dashes, 0, ...added);
  if (isJest) {
    setImmediate(takeBack, added);
  }
}
