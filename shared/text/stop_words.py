"""Stop words, which also tell languages apart. The lists are model-written, and short on purpose.

English keeps "us", "it", "who" and "may": once folded, they are also US, IT, WHO and May.
Easily confused languages are listed by how much news they have, since the first wins a tie.
"""

from shared.text.words import fold

_LISTS = {
    "english": """a about above after again against all also although am among an and any are
        aren't as at be because been before being below between both but by can can't cannot could
        couldn't did didn't do does doesn't doing don't down during each either few for from further
        had hadn't has hasn't have haven't having he her here hers herself him himself his how
        however i i'm i've if in into is isn't its itself just me might more most much must my
        myself neither no nor not now of off on once only onto or other our ours ourselves out over
        own same shall she should shouldn't so some such than that the their theirs them themselves
        then there these they they're they've this those though through thus to too under until up
        upon very via was wasn't we we've weren't were what when where whether which while whom
        whose why will with within without won't would wouldn't yet you you'll you're you've your
        yours yourself""",
    "spanish": """a al ante como con contra cual cuando de del desde donde durante e el ella ellos
        en entre era es esa ese eso esta estas este esto estos están fue ha han hasta hay la las le
        les lo los más me mi muy ni no nos o otra otro para pero por porque que quien se según ser
        si sin sobre son su sus también tiene todo todos tras un una unos y ya""",
    "french": """à après au aussi aux avait avec c ce ces cet cette comme contre d dans de depuis
        des dont du elle elles en entre est et été être il ils j je l la le les leur leurs lui mais
        même n ne nous on ont ou par pas plus pour pourquoi qu que qui s sa sans se selon ses si son
        sont sous sur tous tout très un une vers vos votre vous y""",
    "german": """aber als am an auch auf aus bei beim bis das dass dem den der des die diese dieser
        doch durch ein eine einem einen einer eines er es für gegen haben hat hatte ich ihr ihre im
        in ist kann kein keine man mehr mit nach nicht noch nur oder ohne schon sein seine sich sie
        sind so soll über um und uns unter vom von vor war warum was wenn werden wie wir wird wurde
        zu zum zur""",
    "portuguese": """a à ao aos após as até com como da das de depois do dos e é ela ele eles em
        entre era essa esse esta este eu foi foram há isso já mais mas muito na não nas no nos o os
        ou para pela pelo por quando que são se sem ser seu seus sobre sua suas também tem um uma
        vai você""",
    "italian": """a ad agli al all alla alle anche che chi ci come con da dal dall dalla degli dei
        del dell della delle di dopo e è ed essere fra gli ha hanno i il in l la le lo ma ne nei nel
        nell nella non o per perché più quando questa questo se si sono su sua sul sull sulla suo
        tra un una uno""",
    "dutch": """aan al als bij dan dat de deze die dit door een en er geen haar hebben heeft het
        hij hoe ik in is je kan maar meer met na naar niet nog nu of om onder ook op over te tegen
        tot uit van voor waarom was wat we wel werd worden wordt ze zich zijn zo""",
    "swedish": """alla är att av blir de dem den denna det detta du där efter en ett från för han
        har hon hur här i inte jag kan man med men mot när nu och också om på sig sin ska som så
        till under upp ut vad var vi vid än över""",
    "danish": """af at blev bliver de den denne der det du efter eller en er et for fra han har
        havde hun hvad hvis hvor i ikke jeg kan med meget men mod nu når og også om op på sig sin
        skal som så til ud var ved vi vil være""",
    "norwegian": """at av ble blir de den denne det du eller en er et etter for fra hadde han har
        hun hva hvis hvor i ikke jeg kan med men mot mye nå når og også om opp på seg sin skal som
        så til ut var ved vi vil være å""",
    "catalan": """a al als amb aquest aquesta això com d de del dels el els en entre és fins ha han
        hi i l la les més no per però perquè què s segons sense ser seu seva sobre són també un
        una va""",
    "polish": """a aby ale bez będzie był była było co czy dla do i ich jak jako jego jej jest już
        która które który ma może na nad nie o od oraz po pod przed przez przy są się tak tego tym
        to w we z za że""",
    "czech": """a aby ale bude by byl byla bylo co do i jak jako je jeho ještě jsem jsou k když
        která které který má na nebo není o od po pod podle pro proti před při s se si tak také to u
        už v ve z za že""",
    "romanian": """a această acest al ale au că care ce cel cu cum dar de despre din după este fi
        fost în la lui mai nu o pe pentru prin să sau se și sunt un unei unui va""",
    "turkish": """ama ancak bir bu çok da daha de değil diye en gibi göre hem her için ile ise
        kadar ki mi nasıl ne olan olarak oldu önce sonra şu ve veya ya""",
    "indonesian": """ada adalah akan atau bagi bahwa bisa dalam dan dari dengan di ia ini itu jadi
        juga karena ke kepada mereka oleh pada saat sebagai sudah telah tidak untuk yang""",
    "finnish": """ei että hän he ja jälkeen jo joka jos kanssa kuin kun mikä mitä mukaan mutta myös
        ne niin nyt ole oli olla on ovat se sekä sen sitä tai tämä vain vielä voi""",
    "hungarian": """a az azt be csak de egy el és ez ezt fel ha hogy is kell ki lesz már meg még
        mert miatt mint nem sem szerint után vagy van volt""",
    "estonian": """aga ei et ja ka kas kes kui kuid mida mis nad nii ning oli oma on pärast see
        seda selle siis ta üle või veel""",
    "lithuanian": """apie ar bet bus buvo dar dėl į iki ir iš yra jau jis kad kai kaip kas ne nuo
        o per po prie su tai tik už""",
    "serbian": """ali bi biće bio da do i ili iz je još kada kako kao koja koje koji na nakon ne
        nije o od po sa samo se što su sve u za zbog""",
    "basque": """baina bat batek bere da dago dira ditu du dute edo egin ere eta ez hau hori izan
        zen ziren zuen""",
    "irish": """ach ag agus an ar atá bhfuil bhí chun de do faoi go i is le leis mar na ní ó sa seo
        sin tá""",
    "esperanto": "al ankaŭ de el en estas estis ili kaj ke kiel kiu kun la ne por pri sed tio",
    "greek": """αλλά αν από αυτά αυτή αυτό αυτός για δε δεν είναι είχε ένα ένας ενώ επί έχει έχουν
        η ήταν θα και κατά κι μας με μετά μη μην μια μου να ο οι όμως οποία οποίο όπως όταν ότι που
        προς πως σας σε στα στη στην στις στο στον στους τα τη την της τι τις το τον του τους των
        ως""",
    "russian": """а без бы был была были было в во вот все вы где да для до его ее если есть еще же
        за и из или их к как когда который кто ли мы на над не нет но о об он она они от по под
        после при с со так также то только у уже чем что это этот я""",
    "arabic": """أن أو إلى التي الذي بعد بين ثم حتى ذلك على عن عند في قبل قد كان كانت كل كما لا لم
        ما مع من هذا هذه هو هي و""",
    "persian": "آن از است این با بر برای به بود تا خود در را شد شده که می نیز هم و یک",
    "hindi": "इस एक और कर का कि किया की के को गया तो था थी नहीं ने पर भी में यह लिए से ही है हैं हो",
    "nepali": "अनि उनले गरेको गर्न छ छन् तथा तर थियो पनि भएको भने यो र लागि हो",
    "tamil": "அந்த அவர் இது இந்த என என்று ஒரு மற்றும் மேலும்",
    "armenian": "այդ այս բայց է էր են եւ իր համար հետ մասին որ ու",
    "yiddish": "און אויף איז דאס די דער זיך מיט ניט פון צו",
}

STOP_WORDS = {language: frozenset(map(fold, text.split())) for language, text in _LISTS.items()}

_FILLER = """able according across actually ago almost along already always another anybody anyone
    anything anyway anywhere around away became become becomes besides certain come comes describe
    done else especially etc even ever every everyone everything explain find get gets getting give
    given gives go goes going got hello hence hi i'd indeed instead it know known let like likely
    look looking made make makes many may maybe mean means need needs never nevertheless often one
    ones others otherwise per perhaps please possible quite rather really regarding said say says
    seem seems several since someone something sometimes somewhat still take tell thank thanks
    therefore thing things think toward towards try trying unless use used uses using usually
    various want way ways well whatever whenever whereas wherever who whoever wondering"""
# English words that say nothing in a sentence, though they may be the point of a short query.
FILLER_WORDS = frozenset(map(fold, _FILLER.split()))
