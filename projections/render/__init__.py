"""Text, Markdown, HTML, GitHub and schemas. They draw, and decide nothing."""
