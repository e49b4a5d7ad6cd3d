"""Chinese: where its words end, and which of them carry no subject."""

import re
from collections.abc import Iterator

from vaultsync.language.english import word_set
from vaultsync.language.frequency import frequencies, per_billion

FUNCTION_WORDS = word_set("""
    的 地 得 了 着 过 吗 呢 吧 啊 呀 哦 嘛 啦 我 你 您 他 她 它 我们 你们 他们 她们 咱们 自己
    这 那 这个 那个 这些 那些 这样 那样 这里 那里 这么 那么 哪 哪个 哪些 哪里 哪儿 哪家 哪天 谁 什么
    怎么 怎样 怎么样 如何 为什么 多少 多久 几 时候 是 是不是 有 没 没有 有没有 不 不是 在 和 跟 与
    或 或者 还是 但 但是 因为 所以 如果 就 都 也 还 又 再 很 太 真 最 更 会 能 要 可以 应该 把 被
    给 对 从 到 向 为 于 里 上 下 个 些 一 一个 一下 一些 一点 已经 现在 去 来
""")
CONVERSATION_WORDS = word_set("""
    你好 您好 嗨 早 早上 早安 上午 下午 晚上 晚安 再见 拜拜 见 谢谢 多谢 感谢 谢 请 请问 麻烦
    对不起 抱歉 不好意思 客气 没关系 没事 没错 好 好的 很好 太好了 不错 行 嗯 哈 哈哈 是的 当然
    明白 知道 觉得 想 说 告诉 记得 继续 等 看 做 今天 明天 问题 事 事情 东西
""")
_HAN = re.compile("[\u3400-\u9fff]+")
# Japanese and Korean use Han characters too, but not these words.
_OTHER_SCRIPT = re.compile("[\u3041-\u30ff\uac00-\ud7af]")
_LONGEST = 4


def runs(text: str) -> Iterator[list[str]]:
    """Yields the words of each unbroken run of Chinese."""
    if not text.isascii() and not _OTHER_SCRIPT.search(text):
        yield from map(_likeliest_words, _HAN.findall(text))


def _likeliest_words(run: str) -> list[str]:
    """Splits the run so that the product of its words' frequencies is greatest."""
    known = frequencies("zh")
    best = [(0.0, 0)]
    for end in range(1, len(run) + 1):
        starts = range(max(0, end - _LONGEST), end)
        best.append(
            max(
                (best[start][0] + per_billion(run[start:end], "zh") - 9, start)
                for start in starts
                if end - start == 1 or run[start:end] in known
            )
        )
    words, end = [], len(run)
    while end:
        words.append(run[best[end][1] : end])
        end = best[end][1]
    return words[::-1]
