import pytest

from shared.core.times import DAY, HOUR
from shared.models.reader.concepts.profile import Visit

# Model-written.
ARTICLES = {
    "tennis": [
        (
            "Teenager reaches her first tennis final",
            "She won the tournament's longest match with an ace, after a tiebreak on the grass "
            "court. Her coach said her serve and backhand are the best in junior tennis.",
        ),
        (
            "Champion out of the tournament with a bad wrist",
            "The tennis champion dropped his racket in the second set and left the court. The "
            "umpire ended the match, and the tournament lost its best player.",
        ),
        (
            "Why clay slows a tennis ball",
            "On a clay court the ball bounces high, so a player with a heavy forehand wins more "
            "rallies. Tennis coaches plan a tournament season around it.",
        ),
        (
            "Doubles pair win again",
            "The two players volleyed their way through the tournament without losing a match. "
            "Few teams in tennis cover the court so well at the net.",
        ),
        (
            "Umpires give way to cameras",
            "Every tennis tournament on the tour will call faults by camera. Players say the "
            "court is calmer, though a match has lost some drama.",
        ),
    ],
    "astronomy": [
        (
            "Telescope finds a planet with two suns",
            "Astronomers watched the planet cross both stars. Its orbit takes a year, and the "
            "telescope will now look for a moon.",
        ),
        (
            "A comet brightens the morning sky",
            "The comet is nearing the sun on an orbit of six thousand years. A small telescope "
            "shows its tail beside a bright star and the planet Venus.",
        ),
        (
            "The oldest galaxy yet",
            "A space telescope has seen a galaxy whose stars formed soon after the universe "
            "began. Astronomers doubt that any planet could orbit them.",
        ),
        (
            "Dying star swallows a planet",
            "The star swelled until the planet's orbit lay inside it. Astronomers caught the "
            "flash with a telescope that surveys our galaxy.",
        ),
        (
            "Observatory opens in the desert",
            "Its telescope will map asteroids, comets and faint stars. One astronomer hopes to "
            "find a ninth planet in a distant orbit.",
        ),
    ],
}


@pytest.fixture
def reading():
    """A week's visits to every article on the given subjects, one of each a day."""

    def visits(*subjects, minutes=3):
        return [
            Visit(day * DAY + hour * HOUR, minutes, False, title, text)
            for hour, subject in enumerate(subjects)
            for day, (title, text) in enumerate(ARTICLES[subject])
        ]

    return visits
