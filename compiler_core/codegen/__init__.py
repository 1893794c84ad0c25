"""From IR to LLVM IR, and from there to PTX or machine code."""
