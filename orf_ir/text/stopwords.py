"""English function words, by word class."""

_CLASSES = (
    "a an the this that these those each every either neither some any no all both few many much more most less "
    "least several such other others another own same",
    "i me my mine myself we us our ours ourselves you your yours yourself yourselves he him his himself she her hers "
    "herself it its itself they them their theirs themselves anyone anybody anything someone somebody something "
    "everyone everybody everything nobody nothing none",
    "what which who whom whose when where why how whether whatever whichever whoever whenever wherever whereby wherein",
    "am is are was were be been being have has had having do does did doing done can cannot could may might must "
    "shall should will would ought",
    "about above across after against along among amongst around as at before behind below beside besides between "
    "beyond by down during except for from in into of off on onto out over per since through throughout to toward "
    "towards under until up upon via with within without",
    "and or but nor so yet if because although though while whereas unless than then thus hence therefore however "
    "moreover furthermore nevertheless otherwise",
    "not only also too very just even still again already always never ever often sometimes here there now once "
    "rather quite almost perhaps else etc thereby therein thereof",
    "isn aren wasn weren hasn haven hadn doesn didn couldn shouldn wouldn mustn",
)
ENGLISH = tuple(sorted(" ".join(_CLASSES).split()))
