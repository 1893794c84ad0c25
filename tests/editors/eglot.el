;; Calls the manual's commands, and prints what the editor then holds as JSON.  -*- lexical-binding: t -*-
(require 'cl-lib)
(require 'json)

(defun await (what probe)
  (with-timeout (120 (error "No %s" what))
    (while (not (funcall probe)) (accept-process-output nil 0.02))
    (funcall probe)))

(defun go-to (line column)
  (goto-char (point-min))
  (forward-line (1- line))
  (forward-char column))

(defun act (title)
  (cl-letf (((symbol-function 'completing-read)
             (lambda (_ actions &rest _) (car (cl-assoc title actions :test #'string-search)))))
    (call-interactively #'eglot-code-actions)))

(defun buffer-holding (name wanted)
  (cl-loop for buffer in (buffer-list)
           for text = (with-current-buffer buffer (buffer-substring-no-properties (point-min) (point-max)))
           when (and (string-match-p name (buffer-name buffer)) (string-search wanted text)) return text))

;; In batch mode there is no command loop, and Emacs is never idle: do what those would.
(switch-to-buffer (current-buffer))
(setq last-nonmenu-event ?\r)
(run-hooks 'post-command-hook)
(await "server" #'eglot-managed-p)
(flymake-start)

(let* ((fault (car (await "diagnostic" #'flymake-diagnostics)))
       (seen (list :code (flymake-diagnostic-text fault)
                   :marked (buffer-substring (flymake-diagnostic-beg fault) (flymake-diagnostic-end fault))))
       hover)
  (goto-char (flymake-diagnostic-beg fault))
  (act "tofrom")
  (eglot--signal-textDocument/didChange)
  (flymake-start)
  (await "fix" (lambda () (null (flymake-diagnostics))))
  (plist-put seen :fixed (buffer-string))

  (go-to 5 10)
  (eglot-hover-eldoc-function (lambda (text &rest _) (setq hover text)))
  (plist-put seen :hover (await "hover" (lambda () hover)))

  (act "Build")
  (plist-put seen :built (await "build" (lambda () (buffer-holding "Messages" "Built"))))

  (act "device IR")
  (plist-put seen :ir (await "IR" (lambda () (buffer-holding "\\.mlir" "omp.target"))))
  (princ (json-encode seen)))
