import pytest

from vaultsync.language import unspaced
from vaultsync.language.languages import language_of
from vaultsync.settings.config import LANGUAGES, parse_settings
from vaultsync.settings.schema import SettingsError

NOTES = {
    "ru": ("Запасные ключи лежат у соседки Тамары", "У кого запасной ключ?"),
    "tr": ("Yedek anahtarları komşumuz Işıl'a bıraktım", "Yedek anahtar hangi komşuda?"),
    "ar": ("تركت المفتاح الاحتياطي عند الجارة سلمى", "أين تركت مفتاح البيت الاحتياطي؟"),
    "el": ("Τα εφεδρικά κλειδιά είναι στη γειτόνισσα", "Πού είναι το εφεδρικό κλειδί;"),
    "hi": ("अतिरिक्त चाबियाँ पड़ोसी के पास रखी हैं", "अतिरिक्त चाबी कहाँ रखी है?"),
    "th": ("ฝากกุญแจสำรองไว้กับเพื่อนบ้าน", "กุญแจสำรองอยู่ที่ไหน"),
    "ja": ("予備の鍵は隣の佐藤さんに預けた", "予備の鍵は誰に預けた？"),
}
GERMAN = """\
- Der Klempner hat gestern die Heizung im Keller repariert
- Wir wollen im Sommer mit den Kindern ans Meer fahren
- Das Fahrrad steht noch in der Werkstatt am Bahnhof
- Die Miete wird ab Juni um vierzig Euro erhöht
- Ich habe den Termin beim Zahnarzt auf Freitag verschoben
"""
RUSSIAN = """\
- Вчера мастер починил котёл в подвале
- Летом мы хотим поехать с детьми на море
- Велосипед всё ещё стоит в мастерской у вокзала
- С июня квартира будет стоить дороже
- Я перенёс запись к врачу на пятницу
"""


@pytest.mark.parametrize(
    ("text", "named", "expected"),
    [
        *((text, [], None) for text in ("the war in Spain", "hat size", "die casting", "12:30")),
        ("a trip to Zürich", [], None),
        ("Wo ist mein Stuhl?", [], "de"),
        ("我们明天去北京", [], "zh"),
        ("Где мой стул?", [], None),
        ("Где мой стул?", ["de", "ru"], "ru"),
        ("Where is my chair?", ["de", "ru"], None),
        ("Wo ist mein Stuhl?", ["en"], None),
        ("Xylabor", ["de", "en"], "de"),
        ("Xylabor", ["en", "de"], None),
        ("Πού είναι η καρέκλα μου;", ["de"], None),
        ("明日は東京へ行く", ["zh", "ja"], "ja"),
    ],
)
def test_a_text_is_in_the_likeliest_of_the_vaults_languages(text, named, expected):
    language = language_of(text, named)
    assert (language and language.code) == expected


def test_chinese_and_thai_are_split_into_words():
    assert list(unspaced.runs("我们明天去北京, กุญแจสำรอง")) == [
        ["我们", "明天", "去", "北京"],
        ["กุญแจ", "สำรอง"],
    ]


def test_the_setting_takes_each_language_that_has_frequencies_and_names_them_for_any_other():
    import wordfreq

    assert set(LANGUAGES) == {*wordfreq.available_languages("small"), "th"}
    assert parse_settings("languages: DE").languages == ("de",)
    with pytest.raises(SettingsError, match=r"\[de, en\], out of ar, bg"):
        parse_settings("languages: [german]")


@pytest.fixture(scope="module")
def vault(lasting_vault_of):
    notes = {f"Guides/{code}.md": f"- {note}\n" for code, (note, _) in NOTES.items()}
    notes["Journal/Тайна.md"] = "- Разговаривал с адвокатами о разводе\n"
    return lasting_vault_of(notes, f"model: none\nlanguages: [{', '.join(NOTES)}]")


@pytest.mark.parametrize(("note", "question"), NOTES.values(), ids=NOTES)
def test_other_forms_of_a_word_are_recalled_with_no_model(vault, note, question):
    assert [hit.text for hit in vault.recall(question).memories] == [note]


@pytest.mark.parametrize("message", ["Почему небо голубое?", "ทำไมท้องฟ้าเป็นสีฟ้า", "ίδια ίσως όντας"])
def test_what_the_notes_lack_recalls_nothing(vault, message):
    assert vault.recall(message).text == ""


def test_a_private_form_of_a_word_finds_nothing_for_others(vault):
    assert vault.search("адвокат")[0].path == "Journal/Тайна.md"
    assert vault.search("адвокат", audience="shared") == []


@pytest.mark.parametrize(
    ("notes", "setting", "suggested"),
    [
        (GERMAN, "", "[de, en]"),
        (GERMAN + RUSSIAN, "languages: [de]", "[de, ru, en]"),
        (GERMAN, "languages: [de, en]", None),
        (GERMAN, "languages: [en]", None),
        ("- The plumber came and mended the boiler\n" * 9 + "- Die Miete wird erhöht\n", "", None),
    ],
    ids=["unset", "one more", "set", "declined", "one line"],
)
def test_status_suggests_the_languages_of_the_notes(keyword_vault_of, notes, setting, suggested):
    vault = keyword_vault_of({"Guides/Haus.md": notes}, setting)
    remedies = [one.remedy for one in vault.status().problems if one.kind == "languages"]
    assert [f"`languages: {suggested}`" in one for one in remedies] == [True] * bool(suggested)
    assert not any(one.kind == "languages" for one in vault.status("shared").problems)


def test_a_conversation_comes_back_through_the_hooks(vault_of):
    def chat(session):
        return {"host": "hermes", "session": session, "chat": {"platform": "cli"}}

    vault = vault_of({}, "languages: [de, ru, en]\nepisodes: {keep: true}")
    assert not any(problem.kind == "model" for problem in vault.index().problems)
    said = [
        ("Unser Klavier hat Herr Oswald gestimmt. Wie oft ist das nötig?", "Einmal im Jahr."),
        ("Лодку мы оставили на зиму у Прохорова. Чем её накрыть?", "Плотным брезентом."),
        ("I keep the tent in the attic. Will it get damp?", "Not if it was dry when packed."),
    ]
    for at, (message, reply) in enumerate(said):
        vault.conversations.turn(chat(f"then {at}"), message, reply, id=str(at))
    standing = vault.conversations.prompt(chat("greeting"), "hello")
    for message, expected in [
        ("Wer hatte unser Klavier gestimmt?", "Oswald"),
        ("У кого зимует наша лодка?", "Прохорова"),
        ("Where do I keep the tent?", "attic"),
    ]:
        assert expected in vault.conversations.prompt(chat(message), message)
    assert vault.conversations.prompt(chat("trivia"), "Warum ist der Himmel blau?") == standing


def test_a_message_never_waits_for_the_large_download(vault_of, tmp_path, monkeypatch):
    from platformdirs import user_cache_path

    vault_of({}).status()
    (models := tmp_path / "vaultsync" / "models").mkdir(parents=True)
    for folder in (user_cache_path("vaultsync") / "models").glob("minilm-*-1"):
        (models / folder.name).symlink_to(folder)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    vault = vault_of({"Guides/Дом.md": RUSSIAN}, "languages: [ru]")
    assert "котёл" in vault.recall("Кто чинил котёл в подвале?").text
    [problem] = [one for one in vault.status().problems if one.kind == "model"]
    assert problem.level == "warning" and "vaultsync index" in problem.remedy
    assert not list(models.glob("multilingual*"))
