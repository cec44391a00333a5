"""Words that news uses on every subject, and that therefore show no interest. Model-written."""

from functools import cache

from shared.text.terms import stem
from shared.text.words import words

# Non-English words shorter than this count as plain: most are stop words missing from our lists.
_MIN_LETTERS = 4
# Chinese and Japanese start at this code point. Their short words are exempt from _MIN_LETTERS.
_FIRST_UNSPACED = "\u3000"

_LISTS = {
    "english": """it us who may one two three four five six seven eight nine ten first second third
        last million billion percent people person man men woman women thing something anything
        everything nothing someone anyone everyone others way lot kind sort type part number level
        group member case point fact issue problem question answer idea example reason result
        report story article news statement comment spokesman spokeswoman official source time year
        month week day today yesterday tomorrow life world country place area side end top line
        plan move change chance effort decision action use work need help support service system
        process figure list name word term detail information situation event experience role
        position future past deal step chief head boss expert director executive firm company
        advertisement ad photo image caption getty reuters ap inc ltd corp newsletter copyright
        click http https www com mr mrs ms home back half set lead start well while right
        going state city nation medium rate general major national international united new
        since despite toggle proposal record category content package threat generation chief
        announcement focus current title giant face order opportunity choice response impact key
        incident rule form leader authority agency happening gathering termination
        keen concern body element ending diversion""",
    "greek": """όμως επίσης ακόμη ακόμα μόνο πολύ πιο όλα όλοι όλες όλων όσο όπου ούτε αφού χωρίς
        μέχρι μέσα μεταξύ πριν τώρα χθες σήμερα αύριο χθεσινή ήδη έτσι εδώ εκεί γιατί επειδή ώστε
        οποίος οποίες οποίων αυτές αυτών αυτούς ενός μιας δύο τρεις πρώτος νέος νέα μεγάλος άλλος
        ίδιος κάθε κάτι μπορεί πρέπει είχαν έχουμε υπάρχει υπάρχουν γίνει έγινε κάνει είπε δήλωσε
        τόνισε σύμφωνα θέμα θέματα χρόνια ημέρα ώρα εκατ δισ δρχ σου εγώ εμείς εάν καλύτερη χώρα
        όσον αφορά πάντως ωστόσο μάλιστα δηλαδή περίπου περισσότερο τελευταία σχετικά κάποιος""",
}


def is_plain(word: str, language: str) -> bool:
    if language == "english":  # not stemmed, or "generation" would match "general"
        return not _words(language).isdisjoint((word, word.removesuffix("s")))
    is_short = len(word) < _MIN_LETTERS and word[0] < _FIRST_UNSPACED
    return is_short or stem(word, language) in _stems(language)


@cache
def _words(language: str) -> frozenset[str]:
    return frozenset(words(_LISTS.get(language, "")))


@cache
def _stems(language: str) -> frozenset[str]:
    return frozenset(stem(word, language) for word in _words(language))
