"""Short stop lists of our own, for languages in which the libraries' lists hold content words.

Each list has only closed word classes: articles, pronouns, prepositions, conjunctions and
auxiliaries. A model wrote the lists.
"""

_ENGLISH = """
    a an the this that these those each every either neither some any no all both few many much
    more most less least several such other others another own same

    i me my mine myself we us our ours ourselves you your yours yourself yourselves he him his
    himself she her hers herself it its itself they them their theirs themselves anyone anybody
    anything someone somebody something everyone everybody everything nobody nothing none

    what which who whom whose when where why how whether whatever whichever whoever whenever
    wherever whereby wherein

    am is are was were be been being have has had having do does did doing done can cannot could
    may might must shall should will would ought

    about above across after against along among amongst around as at before behind below beside
    besides between beyond by down during except for from in into of off on onto out over per
    since through throughout to toward towards under until up upon via with within without

    and or but nor so yet if because although though while whereas unless than then thus hence
    therefore however moreover furthermore nevertheless otherwise

    not only also too very just even still again already always never ever often sometimes here
    there now once rather quite almost perhaps else etc thereby therein thereof

    isn aren wasn weren hasn haven hadn doesn didn couldn shouldn wouldn mustn
"""

FUNCTION_WORDS = {
    "english": _ENGLISH,
    "arabic": """
        في من إلى الى على عن مع حتى منذ بين و أو او ثم لكن بل أن ان إن إذا اذا لا لم لن ما قد هل
        هو هي هم هما نحن أنا أنت هذا هذه ذلك تلك هؤلاء الذي التي الذين كان كانت يكون كل بعض
        به بها له لها فيه فيها منه منها عليه عليها كما
    """,
    "catalan": """
        el la els les un una uns unes al als del dels pel pels a amb de en entre per sense sobre
        fins i o però ni que perquè si com quan on no jo ell ells elles nosaltres vosaltres em
        et es ens us li ho hi meu teu aquest aquesta aquests aquestes aquell aquella això qui
        què és són era eren ha han he hem va van
    """,
    "chinese": """
        的 了 着 是 在 和 与 及 或 或者 而 而且 但 但是 因为 所以 如果 虽然 把 被 从 向 对于 关于
        我 你 他 她 它 我们 你们 他们 她们 它们 这 那 这个 那个 这些 那些 什么 哪 谁 吗 呢 吧 也 都
    """,
    "czech": """
        a i ale nebo ani aby že když protože pokud než jak v ve na do z ze s se k o od po pro při
        u za bez před nad pod mezi já ty on ona ono my vy oni si jeho její jejich ten ta to tento
        tato toto který která které co kdo je jsou jsem jsme byl byla bylo byli být by ne také
    """,
    "esperanto": """
        la kaj aŭ sed ke se ĉu de da en al el kun por pri sur ne mi vi li ŝi ĝi ni ili oni tiu
        tio kiu kio ĉi estas estis estos
    """,
    "finnish": """
        ja tai vai mutta sekä että jos kun koska vaikka kuin sillä ei en et emme ette eivät
        on ovat olen olet olemme olette oli olivat olisi ollut olla ole minä sinä hän me te he
        minun sinun hänen meidän teidän heidän se sen sitä siitä siinä siihen ne niiden niitä
        tämä tämän tätä tässä nämä tuo joka jonka jota jossa jotka mikä mitä kuka kanssa myös
    """,
    "greek": """
        ο η το οι τα του της των τον την τους τις ένα μια και ή αλλά αν ότι που πως να θα δεν μη
        μην σε στο στη στην στον στα στις στους από με για προς κατά μετά χωρίς ως είναι ήταν
        μου σου μας σας αυτός αυτή αυτό αυτά
    """,
    "hindi": """
        का के की को में से पर ने तक लिए और या लेकिन कि यदि तो भी ही न नहीं है हैं था थे थी हो
        यह वह ये वे इस उस इन उन इसका इसके इसकी उसके उनका उनके उनकी जो जिस कोई कुछ कौन एक आप
    """,
    "hungarian": """
        a az egy és vagy de hogy ha mert mint is sem nem meg pedig hanem én te ő mi ti ők ez ezt
        azt ezek azok aki akik ami amit amely amelyek ki mit van vannak volt voltak lesz lenne
        alatt között után előtt által szerint nélkül miatt mellett csak már még
    """,
    "indonesian": """
        yang dan atau tetapi namun karena jika bahwa agar di ke dari pada dalam untuk dengan oleh
        kepada bagi tentang sebagai saya aku kamu anda dia ia kami kita mereka ini itu apa siapa
        adalah ialah akan telah sudah tidak bukan juga pun para sebuah
    """,
    "korean": """
        그리고 그러나 하지만 그래서 그런데 또는 또한 및 혹은 즉 그 저 이것 저것 우리 저희 당신 그들
        을 를 에 에서 에게 의 와 과 로 으로
    """,
    "lithuanian": """
        ir ar arba bet o kad jei jeigu nes kai kaip nei į iš su be nuo iki prie per po apie ant
        dėl tarp aš tu jis ji mes jūs jie jos jo tas ta tai šis ši kas kuris kuri savo ne
    """,
    "persian": """
        و یا اما ولی که اگر چون تا از به با در بر برای را من تو او ما شما آنها این آن خود هر هم
        نیز است هست نیست بود بودند باشد هستند می ها های یک
    """,
    "polish": """
        i a oraz lub albo ale lecz ani że żeby aby bo gdy jeśli czy niż w we z ze na do od o po
        przez przy dla bez nad pod przed za u ja ty on ona ono my wy oni one się jego jej ich go
        mu im ten ta to te tego tej tym tych który która które co kto jak jest są był była było
        były być będzie by nie też także
    """,
    "romanian": """
        și şi sau dar iar nici că dacă ca să de la în pe cu din prin pentru fără spre după între
        un o unui unei al a ai ale cel cea cei cele eu tu el ea noi voi ei ele se își îl lui lor
        acest această aceste acel care ce cine este e sunt era fost fi am au nu mai
    """,
    "thai": """
        และ หรือ แต่ เพราะ ถ้า หาก จึง ก็ ที่ ซึ่ง ว่า ของ ใน กับ จาก โดย ด้วย เพื่อ แห่ง นี้ นั้น
        เรา เขา เป็น คือ จะ ได้ ไม่ แล้ว การ ความ
    """,
    "vietnamese": """
        và hoặc nhưng mà vì nếu thì là của với cho trong từ đến để bởi các những này đó tôi
        chúng đã đang sẽ được bị cũng rằng
    """,
}
