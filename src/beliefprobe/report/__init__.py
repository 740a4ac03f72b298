"""Turns tables into verdicts, figures and the page. It knows no experiment by name.

An experiment gives its part in three modules of its own folder:

- `claims.py` has `CLAIMS`, a list of `report.claims.base.Claim`.
- `report.py` has `SECTION`, a `report.section.Section`.
- `figures.py`, if there is one, has `draw(tables)`, which yields `report.figures.style.Drawing`s.

They read tables and import no job, and no job imports them, so a new caption reruns no model.
"""
