"""The JSON format of compiled ink: instructions, containers and the document."""
