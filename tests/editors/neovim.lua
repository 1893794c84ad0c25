-- Presses the manual's keys, and prints what the editor then holds as JSON.
local seen, source = {}, vim.api.nvim_get_current_win()

local function await(what, probe)
  local found
  assert(vim.wait(120000, function() found = probe() return found and true end, 20), "no " .. what)
  return found
end

local function text(window)
  return table.concat(vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(window), 0, -1, true), "\n")
end

local function press(keys, line, column, choice)
  vim.ui.select = function(items, options, choose)
    choose(vim.iter(items):find(function(item) return options.format_item(item):find(choice, 1, true) end))
  end
  vim.api.nvim_win_set_cursor(source, { line, column })
  vim.api.nvim_feedkeys(keys, "x", false)
end

local function session()
  local buffer = vim.api.nvim_get_current_buf()
  local fault = await("diagnostic", function() return vim.diagnostic.get(buffer)[1] end)
  seen.code = fault.code
  seen.marked = vim.api.nvim_buf_get_text(buffer, fault.lnum, fault.col, fault.end_lnum, fault.end_col, {})[1]

  press("gra", fault.lnum + 1, fault.col, "tofrom")
  await("fix", function() return #vim.diagnostic.get(buffer) == 0 end)
  seen.fixed = text(source)

  press("K", 5, 10)
  seen.hover = text(await("hover", function() return vim.b.lsp_floating_preview end))

  vim.lsp.handlers["window/showMessage"] = function(_, params) seen.built = params.message end
  press("gra", 7, 0, "Build")
  await("build", function() return seen.built end)

  await("lens", function() return vim.lsp.codelens.get({ bufnr = buffer })[1] end)
  press("grx", 5, 10, "device IR")
  await("IR", function() return vim.api.nvim_buf_get_name(0):match("%.mlir$") end)
  seen.ir = text(0)
end

local succeeded, failure = pcall(session)
io.stdout:write(vim.json.encode(seen))
io.stderr:write(failure or "")
vim.cmd(succeeded and "qall!" or "cquit")
