// Loaded through NODE_OPTIONS, this gives Jest or Vitest the flags for a report, however deep in a project's scripts
// it is started. It then takes itself out of NODE_OPTIONS, so that no test, and nothing that a test starts, sees it.
const fs = require("fs");
const path = require("path");

const JEST = /\/(jest(-cli)?\/bin\/jest|react-scripts\/scripts\/test)\.js$/;

function program() {
  try {
    return fs.realpathSync(process.argv[1]);
  } catch {
    return process.argv[1] || "";
  }
}

function flags(given) {
  const report = path.join(__dirname, `${Date.now()}-${process.pid}`);
  if (JEST.test(program())) {
    return ["--json", `--outputFile=${report}.json`];
  }
  if (/\/vitest\/vitest\.mjs$/.test(program())) {
    const shown = given.some((flag) => flag.startsWith("--reporter")) ? [] : ["--reporter=default"];
    return [...shown, "--reporter=junit", `--outputFile.junit=${report}.xml`];
  }
  return [];
}

// Jest reads its flags as it loads, and may then run tests in this process, where they would see them too.
function takeBack(added) {
  if (process.mainModule && process.mainModule.loaded) {
    process.argv = process.argv.filter((flag) => !added.includes(flag));
  } else {
    setTimeout(takeBack, 0, added).unref();
  }
}

const given = process.argv.slice(2);
const added = flags(given);
if (added.length) {
  const others = (process.env.NODE_OPTIONS || "").replace(/--require[ =](?:"[^"]*|\S*)report_hook\.cjs"?/, "").trim();
  if (others) {
    process.env.NODE_OPTIONS = others;
  } else {
    delete process.env.NODE_OPTIONS;
  }
  if (!given.some((flag) => /^--(outputFile|json$)/.test(flag)) && given[0] !== "bench") {
    const dashes = process.argv.indexOf("--");
    process.argv.splice(dashes < 0 ? process.argv.length : dashes, 0, ...added);
    if (JEST.test(program())) {
      setImmediate(takeBack, added);
    }
  }
}
