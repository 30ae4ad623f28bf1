"""The few words of prose that bear on a formula, in the languages that notes are often in.

A word that is missing here costs a verdict, at worst: the condition after it is then only
suspected, and a step that depends on it is doubted.
"""

import re
from collections.abc import Callable


def any_of(words: str, unspaced: str = "") -> str:
    """`unspaced` is for stems, and for scripts that put no space between words."""
    whole = r"(?<![^\W\d_])(?:" + "|".join(words.split()).replace("~", r"\s+") + r")(?![^\W\d_])"
    return f"(?:{'|'.join([whole, *unspaced.split()])})"


_IF = any_of(
    "if when whenever suppose supposing case wenn falls si cuando lorsque quand se quando если "
    "когда als",
    "当 若 如果 假设 假如 假定 もし 만약",
)
IF_AFTER = "の?とき|の?場合|ならば?|일 ?때|인 ?경우|이면"  # it follows its condition
_FOR = any_of(
    "for at with set setting let letting take taking put putting choose choosing assume assuming "
    "provided given as~long~as where für mit bei sei setze setzt setzen para con sea pour avec per "
    "com для при",
    "对于 對於 对 令 取 设 在 其中",
)
_SINCE = any_of(
    "since because as by using use used recall da weil wegen denn porque pues car puisque так~как",
    "因为 由于 利用",
)
_FILLER = (
    r"(?:\W|"
    + any_of("all every each any some that now we alle jedes todo tout", "所有 任意")
    + ")*"
)
_OR = any_of("or oder ou или", "或")
_OTHERWISE = any_of(
    r"otherwise else o\.?w sonst andernfalls sinon otro~caso contrario иначе", "其他 其它 否则"
)
_AND = any_of("and und y et e и", "且 和 与")


def search(pattern: str) -> Callable[[str], bool]:
    compiled = re.compile(pattern, re.IGNORECASE)
    return lambda text: bool(compiled.search(text))


introduces_aside = search(f"{_IF}|{_SINCE}|{_FOR}(?<!where)(?<!with)(?<!其中)")
is_connective = search(f"{_IF}|{_SINCE}|{_FOR}|{_AND}|" + any_of("or so thus hence then"))
ends_in_condition_word = search(f"(?:{_IF}|{_FOR}){_FILLER}$")
starts_with_condition_word = search(rf"^\s*(?:{IF_AFTER}|[时時])")
is_hypothetical = search(_IF)
only_joins = search(rf"^(?:\W|{_AND})*$")
only_qualifies = search(rf"^[\s,(，（]*(?:{_IF}|{_FOR}|{_SINCE})?{_FILLER}$")
explains = search(
    r"^\W*" + any_of("here where this hier dabei wobei aquí donde ici où", "其中 这里 此处")
)
concludes = search(
    r"^\W*" + any_of("then in~th(?:is|at)~case dann entonces alors тогда", "则 那么")
)
_NOT = any_of("not no never cannot nicht kein keine sin ne non~pas не", r"n't \bn['’] 不")
_BUT = any_of("unless unlike except instead rather whereas wrong außer salvo sauf", "除非")
# A plain "not" ends with its clause, as in "V does not change, so we write …".
denies = search(rf"{_BUT}|{_NOT}(?![^,，;]*[,，;]\s*(?:{_AND}\s*)?(?!{_AND}|{_OR})\w)")
means_otherwise = search(_OTHERWISE)
offers_alternative = search(_OR)
# These take one token, such as `\text{ and }`.
opens_case = search(rf"^\\text\{{(?:\W|{_IF}|{_FOR}|{_OTHERWISE}|{any_of('all en de lo')})*$")
is_or = search(rf"^\\text\{{\W*{_OR}\W*$")
is_and = search(rf"^\\(?:land|wedge|text\{{\W*{_AND}\W*)$")
is_blank = search(r"^\\text\{[\W时]*$")
mentions_termination = search(any_of("absorbing", "termin absorb Endzust 终止 终态 结束 終端 종료"))
leaves_value_open = search(
    any_of(
        "any arbitrary cut need~not non-?zero not~(?:be~)?zero",
        "bootstrap truncat beliebig 任意 截断",
    )
)

# Special cases that go by a name: the letter that each fixes, and its value.
NAMED_CASES = (
    (
        search(r"un-?discounted|(no|without) discount|undiskontiert|sin descuento|[无不]折扣"),
        "gamma",
        1,
    ),
    (search(r"on-?policy|同策略|同轨"), "rho c", 1),
    (search(r"TD\(0\)"), "lambda", 0),
    (search(r"TD\(1\)|monte.carlo|蒙特卡"), "lambda", 1),
)
says_where_to_start = search(r"(start|begin|empieza|commence|initial)\w* (\w+ ){0,3}$|从\s*$")
# Words that may state a condition for which there is no formula.
restricts = search(
    rf"{_IF}|\w(?:{IF_AFTER})|"
    + any_of("assume assuming special greedy constant zero unit once", "特殊 特别 常数")
)
is_about_the_author = search(rf"{_IF}\s*(?:(?:we|you|one|wir|man|on|nous|мы)\b|我们)")
asks_for_proof = search(
    any_of("show prove verify zeige zeigen beweise montre[rz] demuestre", "证明")
)
sets_a_task = search("^(?:exercise|problem|question|example|exr|exm)")
answers = search(r"^\W*" + any_of("a(?!\\W*\\w) answer solution proof lösung beweis", "解 答 证明"))
mentions_fixed_values = search(
    r"fixed|frozen|constant|off-?line|unchanged|(not|n't|never) (\w+ )?(change|updat)|unverändert"
    r"|konstant|fij[oa]s?\b|不变|固定|离线"
)
abbreviates = search(
    r"^\s*((is|as|be) (a )?short(hand)? for|stands? for|denotes?|abbreviates?|for|für|pour)\s*$"
    r"|^\s*表示\s*$"
)
