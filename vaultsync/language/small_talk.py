"""German and Chinese words of courtesy, which give a message no subject. No library lists them.

In other languages, the gate has to tell small talk by how common its words are.
"""

from vaultsync.language.english import word_set

SMALL_TALK = {
    "de": word_set("""
        hallo hi hey moin servus tschüss tschüs ciao danke dank vielen bitte gern gerne
        entschuldigung sorry ja nein nee ok okay klar genau stimmt richtig falsch gut gute guten
        guter gutes schön schöne schönen schönes super toll prima perfekt passt leider lieber
        vielleicht wirklich eigentlich natürlich einfach morgen tag abend nacht heute bald später
        gleich weiter moment geht gehen mach mache machen macht gemacht weiss weisst wissen sag sage
        sagen gesagt denke glaube zeig gib brauche finde los passiert sache ding bisschen
    """),
    "zh": word_set("""
        你好 您好 嗨 早 早上 早安 上午 下午 晚上 晚安 再见 拜拜 见 谢谢 多谢 感谢 谢 请 请问 麻烦
        对不起 抱歉 不好意思 客气 没关系 没事 没错 好 好的 很好 太好了 不错 行 嗯 哈 哈哈 是的 当然
        明白 知道 觉得 想 说 告诉 记得 继续 等 看 做 今天 明天 问题 事 事情 东西
    """),
}
