"""How far a judge can be trusted. docs/report-cards.md has the definitions."""
