"""Words of the messages that pages show. Each entry is a piece of a JavaScript regular expression, in any case."""

ERROR_OPENINGS = (
    r"(an? |internal |server |network |unexpected |unknown |application )*"
    r"error( \d+| occurred| loading| while|\s*[:!.])",
    "oops|sorry,|something went wrong|(we )?(could ?n[o'’]t|can ?n?[o'’]t|unable to|failed to)",
    "(your )?session (has )?(expired|timed out)|access denied|permission denied|you (do ?n[o'’]t have|are offline)",
    "(request|save|connection|loading) (failed|lost)|service unavailable",
    "(fehler|erreur|errore|erro|fout|błąd|ошибка) ?[:!]|une erreur|ein fehler|(se produjo|ha ocurrido) un error",
    "impossible de |échec (de|du|lors) |fehler beim |no se (ha podido|pudo) |error al |não foi possível |falha ao ",
    "impossibile |errore (durante|nel)|nie (można|udało się) ",
    r"nelze |nepodařilo se |не удалось |невозможно |ошибка при ",
    "tidak dapat |gagal |无法|無法|(エラー|错误|錯誤|오류) ?[:：]",
)
"""A block of text that starts so is an error message, however it looks."""

# The lists below match at the start of a word, so most entries are stems. They have a line or two to a language.

ERROR_WORDS = (
    r"error|fail(ed|s|ure|ing|\b)|invalid|denied|unable|could ?n[o'’]t|can ?n?[o'’]t|wrong|declined|refused|rejected",
    r"unsuccessful|incorrect|forbidden|unauthori[sz]ed|timed out|try again|there (was|is) a problem|insufficient",
    r"(not|n['’]t) (been |be )?(found|saved|sent|allowed|permitted|supported|valid|accepted|authori[sz]ed|completed)",
    r"\p{L}*fehler(?!frei)|fehlgeschlagen|fehlschl|ungültig|abgelehnt|verweigert|erfolglos|gescheitert",
    r"(konnten?|kann|können) .{0,80}nicht|nicht (möglich|gefunden|erlaubt|zulässig|gespeichert|erfolgreich)",
    r"erreur|impossible|incapable|échec|échou|refusé|rejeté",
    r"introuvable|non valide|n['’](a|ont|avons) pas pu|ne peu\p{L}+ pas",
    r"no (se )?(ha |han )?(pud|pued|podid)|no (es|fue|ha sido) posible",
    r"imposible|fall[oó]|fallid|fallad|inválid|rechazad|denegad",
    r"erro\b|falh[aoe]|não (foi|é) poss[ií]vel|imposs[ií]vel|não (pode|pôde|consegu)|incapaz|recusad|negad[oa]",
    r"impossibile|fallit|non (è|e'|è stato) possibile|non riuscit|non (può|puoi|valid)|rifiutat|negat[oa]\b",
    r"fout(\b|en\b|melding)|mislukt|ongeldig|geweigerd|(kan|kon) .{0,80}niet",
    r"misslyck|ogiltig|kunde inte|mislykk|ugyldig|kunne ikke|fejl|feil\b|virhe|epäonnistu",
    r"błąd|błęd|nie (można|udało|powiodł|mog)|niepowodzeni|nieprawidłow|odrzucon|odmow",
    r"chyb[aynu]|nelze|nepodařil|nepodaril|selhal|selhán|nezdařil|neplatn|neúspěš|nemožn|nemohl|zamítnut|odmítnut",
    r"hiba|sikertelen|nem sikerült|eroare|eșuat|nu s-a putut|σφάλμα|αποτυχ|απέτυχε|eraro|ne ?(eblas|povas)|malsukces",
    r"ошибк|не удал[оа]сь|не удаётся|не удается|невозможно|не мо[гж]",
    r"нельзя|сбой|неверн|недопустим|отклон[её]н|отказ|неуда|неуспе",
    r"помилк|не вдал|неможлив",
    r"hata(?!sız)|başarısız|geçersiz|reddedil|\p{L}+(amadı|emedi|amıyor|emiyor|amaz|emez)",
    r"gagal|kesalahan|galat|tidak (dapat|bisa|berhasil|valid)|ditolak|lỗi|thất bại|không thể",
    r"エラー|失敗|できません|出来ません|拒否|無効な|不正|見つかりません",
    r"错误|錯誤|失败|无法|無法|不能|未能|出错|出錯|拒绝|拒絕|无效|無效|不成功|未成功|找不到",
    r"오류|에러|실패|수 없|못했|못 했|못함|못합|거부|잘못|올바르지 않",
    r"ผิดพลาด|ล้มเหลว|ไม่สามารถ|ไม่สำเร็จ|خطأ|فشل|تعذر|خطا\b|ناموفق|שגיאה|נכשל|לא ניתן",
    r"त्रुटि|त्रुटी|विफल|असफल|असमर्थ|अमान्य|अवैध|अशक्य|अपयश|अयशस्वी|ত্রুটি|ব্যর্থ|অক্ষম|பிழை|தோல்வி|முடியவில்லை",
    r"ناکام|خرابی|غلطی|قاصر|ભૂલ|નિષ્ફળ|અસમર્થ|ਗਲਤੀ|ਅਸਫਲ|ਅਸਮਰੱਥ|ದೋಷ|ವಿಫಲ|ಸಾಧ್ಯವಿಲ್ಲ",
    r"ಸಾಧ್ಯವಾಗಿಲ್ಲ|અસક્ષમ|અક્ષમ|અમાન્ય|অসমর্থ|ভুল|অবৈধ|ঙমদে|अक्षम|असक्षम|सकिएन|शकना|हायाखै|قابل نہیں|نا ?قابِ?ل",
    r"შეცდომ|შეუძლებელ|ვერ ",
)
"""In something that looks like a message, a match speaks for an error. Without one it may still be an error."""

COMPLAINTS = (
    r"required|must\b|expired|unavailable|not available|no longer",
    r"erforderlich|abgelaufen|obligatoire|obligatori|obrigatóri|обязательн|必須|必填|필수",
    r"nicht (mehr|unterstützt)|n['’]existe plus",
    r"pas (supporté|pris en charge)|no válid|ya no|não (existe mais|é suportad)",
    r"non è supportat|tidak didukung|не поддержива|desteklenmiyor|不支[持援]|不存在|サポートされていません|지원하지 않",
)
"""The same, but advice uses these words too. So they count only where nothing speaks against an error."""

NO_ERROR_WORDS = (
    r"(no|0|zero|without( any)?) (errors?|failures?|failed)|(errors?|failures?|failed): 0\b|(ohne|keine|0) fehler",
    r"(can ?n?[o'’]t) (be undone|wait)|(sans|aucune) erreur|sin errores|без ошибок",
)
"""They hold an error word, and report no error."""

SUCCESS_WORDS = (
    r"success|succeeded|saved|updated|created|added|deleted|removed|sent\b|placed|confirmed|submitted|copied",
    r"changed|modified|cleared|published|uploaded|completed|welcome|thank|(signed|logged) (in|out)",
    r"erfolgreich|gespeichert|aktualisiert|erstellt|hinzugefügt|gelöscht|gesendet|danke",
    r"succès|réussi|enregistré|mise? à jour effectu|mis à jour|créée?s?(?!\p{L})|ajouté|supprimé|envoyé|merci",
    r"éxito|exitos|correctamente|satisfactoriamente|guardad|actualizad|cread[oa]|añadid|eliminad|enviad|gracias",
    r"sucesso|êxito|salv[oa]\b|atualizad|criad[oa]|adicionad|obrigad[oa]\b",
    r"correttamente|salvat[oa]|aggiornat[oa]|creat[oa]\b|aggiunt[oa]|grazie",
    r"succesvol|opgeslagen|gelukt|pomyślnie|zapisano|zaktualizowano|utworzono|dodano|úspěšn|uložen[oa]?\b|sukces",
    r"успешн|сохран[её]н[аоы]?(?!\p{L})|спасибо|успішн|başarıyla",
    r"başarılı|kaydedildi|güncellendi|oluşturuldu|berhasil|thành công",
    r"正常に|成功|完了しました|(保存|更新|作成|追加|削除|送信|変更)(しました|されました)",
    r"已(保存|儲存|更新|创建|添加|删除|发送)",
    r"성공|(저장|완료|생성|추가|삭제|변경|업데이트)(되었|했|하였|됨)|สำเร็จ|بنجاح|בהצלחה|सफलतापूर्वक|यशस्वी|সফল|வெற்றி",
    r"sucese|sukses|順利|顺利|წარმატებით|સફળતાપૂર્વક|ಯಶಸ್ವಿ|यशस्वि|کامیابی",
)
"""In a message with no error word and no negation, a match shows that it is no error."""

NEGATIONS = (
    r"no|not|never|none|nothing|cannot|\p{L}+n['’]t|but|if|until|already|only|nicht|kein\p{L}*|aber|bereits|nur",
    r"pas|non|aucune?|jamais|mais|déjà|pero|ningun\p{L}*|ya|não|nenhum\p{L}*|mas|já|ma|nessun\p{L}*|già|niet|geen|maar",
    r"nie|ne|není|nejsou|nebyl\p{L}*|ale|не|нет|но|уже|değil|ancak|tidak|belum|bukan|không|chưa",
    r"ません|ない|なかっ|が、|不|未|没|沒|但|않|없|못|지만|ไม่|لم|لا|ليس|לא|नहीं|नाही|না|নি|নাই|இல்லை",
    r"ვერ|არ|નથી|\p{L}[\p{L}\p{M}]*(ಲ್ಲ|ல்லை)|ना|نہیں|نہ",
)
"""Whole words that may undo a word of success. Every language of SUCCESS_WORDS needs its own here."""

ERROR_GLYPHS = ("[❌⛔🚫❗✖✗✘]",)
CALM_GLYPHS = ("[✓✔✅☑🎉ℹ]",)
"""At the start of a message, they count as its icon."""

LOADING_WORDS = (
    "loading|please wait|saving|fetching|wird geladen|lädt|laden|chargement|cargando|carregando|caricamento",
    "ładowanie|загрузка|読み込み中|加载中|正在加载|로딩 중",
)
"""A block that says only this is a loading indicator. Without one the page may still be loading."""
