from django import template

from arena.evals.contamination.findings import spell_p

register = template.Library()
register.filter(spell_p)
