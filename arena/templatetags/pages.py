from django import template

register = template.Library()


@register.simple_tag(takes_context=True)
def page_address(context: template.RequestContext, number: int, parameter: str, anchor: str) -> str:
    """Of another page of a list. The rest of this page's query is kept."""
    query = context.request.GET.copy()
    query[parameter or "page"] = str(number)
    return f"?{query.urlencode()}" + (f"#{anchor}" if anchor else "")
