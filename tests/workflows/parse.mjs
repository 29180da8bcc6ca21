// Prints what GitHub's own parser finds wrong in each workflow that is named, and exits 1 if there is anything.
import { readFileSync } from "node:fs";
import { NoOperationTraceWriter, convertWorkflowTemplate, parseWorkflow } from "@actions/workflow-parser";

async function faults(name) {
  const { context, value } = parseWorkflow({ name, content: readFileSync(name, "utf8") }, new NoOperationTraceWriter());
  if (value) await convertWorkflowTemplate(context, value);
  return context.errors.getErrors().map((error) => error.message);
}

Promise.all(process.argv.slice(2).map(faults)).then((found) => {
  found.flat().forEach((message) => console.log(message));
  process.exitCode = found.flat().length ? 1 : 0;
});
