from django import template

from models_ml.estimates.wording import in_words

register = template.Library()
register.filter(in_words)
