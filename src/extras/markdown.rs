//! Markdown and LaTeX, as nodes.
