-- For wrk. The file holds a plain body and its signature, then a command's body with two blanks, and a line for each
-- command: its comment's id, its issue, and its signature. Every `every`-th request is the next command.
local lines, every, sent, plain = {}, 0, 0, nil

local function post(body, signature)
  local headers = { ["Content-Type"] = "application/json", ["X-GitHub-Event"] = "issue_comment" }
  headers["X-GitHub-Delivery"], headers["X-Hub-Signature-256"] = tostring(sent), signature
  return wrk.format("POST", "/webhook", headers, body)
end

function init(args)
  for line in io.lines(args[1]) do lines[#lines + 1] = line end
  every, plain = tonumber(args[2]), post(lines[1], lines[2])
end

function request()
  sent = sent + 1
  if every == 0 or sent % every ~= 0 then return plain end
  local id, issue, signature = lines[3 + sent / every]:match("(%d+) (%d+) (%S+)")
  return post((lines[3]:gsub("ID_", id):gsub("ISSUE_", issue)), signature)
end

function done(summary, latency)
  local errors = summary.errors
  local failed = errors.connect + errors.read + errors.write + errors.status + errors.timeout
  io.write(string.format("\n%d %f %f %d\n", summary.requests, summary.duration / 1e6, latency:percentile(99) / 1e3, failed))
end
