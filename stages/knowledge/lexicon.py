"""Everyday English for comparing two notes: what means the same, and what only sounds alike."""

# Rewrites of phrases to one wording, applied in order to lower-case text.
PHRASES: tuple[tuple[str, str], ...] = (
    (r"\b(?:the )?(?:user|owner)'s\b", "my"),
    (r"^(?:the )?(?:user|owner)\b", "i"),
    (r"\b(?:cannot|can'?t)\b", "can not"),
    (r"\bwon'?t\b", "will not"),
    (r"\b(do|does|did|is|are|was|were|has|have|would|should|must|could)n'?t\b", r"\1 not"),
    (r"\bi'?m\b", "i am"),
    (r"'d\b", " would"),
    (r"'(?:s|re|ve|ll)\b", ""),
    (r"\bwas born\b|\b(?:birthplace|place of birth)\b", "born"),
    (r"\b(?:i|we) (?!\w*eed\b)(?=\w{3,}ed\b)", "i formerly "),
    (r"\b(?:want|would like|like|need|prefer)s? (?:you|the (?:ai|assistant|mentor)) to\b", ""),
    (r"\bat the same time\b|\bat a time\b|\bsimultaneously\b", "at once"),
    (r"\bhelps? me (?:to )?(?=learn)", "like "),
    (r"\b(?:used to|formerly|previously|was|were)\b", "formerly"),
    (r"\bno longer\b", "not"),
    (r"\b(?:an? (?:big |huge )?fan of|fond of|keen on|partial to|care for)\b", "like"),
    (r"\bam (not )?(?:really )?into\b", r"\1like"),
    (r"\bcan not (?:stand|bear)\b|\bnot (?:really )?(?:like|enjoy)\b", "dislike"),
    (r"\bwould (?:like|rather(?: use| have)?)\b|\bworks? best for me\b", "like"),
    (r"\b(?:like|love|enjoy|prefer)s? (?:it )?(?:best|most|more|better)\b", "like"),
    (r"\blearns? (?:best|better|well)\b", "like learn"),
    (r"\b(?:goal|aim|plan|ambition|dream|hope) is to\b", "want"),
    (r"\b(?:trying|aim(?:ing)?|hop(?:e|ing)|plan(?:ning)?|intend) to\b", "want"),
    (r"\bone of\b|\b(?:a lot|very much|a bit|kind of|sort of|at all)\b", ""),
    (r"\b(?:for a living|these days|right now|at the moment|to the point)\b", ""),
    (r"\b(?:works? as|job is|occupation is|profession is|by profession|employed as)\b", "am"),
    (r"\b(?:home is|based|resides?|located)\b(?= in| at)", "live"),
    (r"\b(?:go by|known as|call me)\b", "name"),
    (r"\b(?:wakes?|waking|gets?|getting) up\b", "wake"),
    (r"\b(?:go(?:es|ing)? to (?:bed|sleep)|bedtime)\b", "sleep"),
    (r"\bwork(?:s|ing)? out\b", "exercise"),
    (r"\b(?:bring(?:ing)? up|talk(?:ing)? about)\b", "mention"),
    (r"\b(?:falls?|falling|gets?|getting) behind\b", "behind"),
    (r"\b(?:hard time|trouble|difficulty)\b", "struggle"),
    (r"\b(?:instead of|rather than|more than|better than)\b", "than"),
    (r"(\bprefer\w* (?!to\b|you\b|not\b)[^,.]+?) (?:to|over)\b", r"\1 than"),
    (r"(\b(?:like|choose|pick)s? [^,.]+?) over\b", r"\1 than"),
    (r"\bfrom home\b", "remotely"),
    (r"(?<=\d)[ -]years?[ -]old\b", ""),
    (r"\bdark theme\b", "dark mode"),
    (r"\blight theme\b", "light mode"),
    (r"\bdaily\b", "day"),
    (r"\bweekly\b", "week"),
    (r"\bonce(?= a| per)", "1 times"),
    (r"\btwice\b", "2 times"),
    (r"\bhalf an hour\b", "30 minutes"),
    (r"(?<=\d),(?=\d{3})|(?<=\d):00\b|(?<=\d)(?:st|nd|rd|th)\b|\bo'clock\b", ""),
)  # fmt: skip

NUMBERS = """
zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
sixteen seventeen eighteen nineteen twenty
"""
TENS = {"thirty": 30, "forty": 40, "fifty": 50, "sixty": 60, "ninety": 90, "hundred": 100}

# Words that two wordings of one fact may have or lack.
FILLER = """
a an the i me my mine myself you your it its this that these those is am are be been being do does
have has had having to of in on at for with from by as about via through using use uses and also
too very really quite truly absolutely just so get gets getting got go goes going feel feels become
make makes keep keeps kept give gives given please would should will when whenever if while which
what who there they them their every each per always usually generally normally typically often
tend tends currently now current any some own owns thing things stuff way kind type much personally
regularly ever anymore main primary strongly greatly stay around find finds still
"""
# Words that say little when the rest is the same: "I (spend) 20 minutes reading".
LIGHT = "take spend practise practice play day time person set hold happen drink eat"
FEELINGS = "worry afraid discourage motivate inspire overwhelm frustrate annoy bore interest learn"
NEGATIONS = "not no never without avoid avoids nor neither non"

# Each line is one meaning; its first word stands for the rest.
SYNONYMS = """
like love enjoy adore prefer preference favourite favorite favour favor appreciate
dislike hate detest loathe despise
want wish goal
short brief concise succinct terse compact brevity shorter briefly
long lengthy verbose wordy longer
big large huge
small little tiny
answer reply response respond explanation
direct blunt frank straightforward candid
detailed thorough
worry worried anxious nervous concerned stressed anxiety
afraid scared fear frightened terrified
discourage demotivate dishearten demoralise demoralize
name named called
learn study
allergy allergic
due deadline
database db
repository repo
production prod
documentation docs
configuration config
mother mum mom
father dad
child children kid
manager boss supervisor
colleague coworker
film movie
bike bicycle cycling
run jog
start begin
finish complete
buy purchase
message text
email mail
fast quick rapid
hard difficult tough
easy simple
home house
work employer
developer engineer programmer
flat apartment
holiday vacation
mention discuss
minute min
hour hr
kilometre kilometer km
colour color
many lots
"""

# Each line holds words that an embedding puts close together though they exclude each other.
CONTRASTS = """
monday tuesday wednesday thursday friday saturday sunday weekday weekend
january february march april may june july august september october november december
morning afternoon evening night noon midnight
second minute hour day week month year
spring summer autumn fall winter
son daughter brother sister mother father aunt uncle niece nephew cousin
wife husband partner girlfriend boyfriend
grandmother grandfather grandma grandpa grandson granddaughter
man woman boy girl male female he she him her
red green blue black white yellow orange purple pink grey brown dark light
north south east west left right up down top bottom front back frontend backend
before after during until since
early late first last
more less most least minimum maximum high low increase decrease
hot cold warm cool
vegetarian vegan pescatarian
breakfast lunch dinner supper
indoor outdoor inside outside online offline
import export upload download input output enable disable
like dislike want need
"""

# Words on either side of these cannot change places: "tea over coffee", "Ana reports to Ben".
PIVOTS = "than before after but not"
