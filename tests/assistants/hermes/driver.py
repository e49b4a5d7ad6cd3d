"""Runs in Hermes's environment: one request a line on stdin, one answer a line on stdout.

Terminal sessions are Hermes's own AIAgent, and chats go through its gateway. Only the chat
service is a stand-in. Nothing may reach any address but the test's model server.
"""

import asyncio
import json
import os
import sys
import traceback

PORT = int(sys.argv[1])


def _stay_at_home(event, arguments):
    if event == "socket.connect" and arguments[1] != ("127.0.0.1", PORT):
        raise OSError("the tests allow no other address")
    if event in ("socket.getaddrinfo", "socket.gethostbyname") and arguments[0] != "127.0.0.1":
        raise OSError("the tests look up no name")


sys.addaudithook(_stay_at_home)
answers = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)
loop = asyncio.new_event_loop()
agents, histories, gateways, managers = {}, {}, [], []


def terminal(session, text):
    from hermes_state import SessionDB
    from run_agent import AIAgent

    if session not in agents:
        store = SessionDB()
        histories[session] = store.get_messages_as_conversation(session)
        agents[session] = AIAgent(
            base_url=f"http://127.0.0.1:{PORT}/v1",
            api_key="none",
            provider="custom",
            model="tiny-chat",
            platform="cli",
            session_id=session,
            session_db=store,
            enabled_toolsets=["memory", "skills"],
            quiet_mode=True,
        )
    done = agents[session].run_conversation(text, conversation_history=histories[session])
    histories[session] = done["messages"]
    assert agents[session]._memory_manager.flush_pending(90)
    return done["final_response"]


def compress(session):
    agent = agents[session]
    histories[session], _ = agent._compress_context(histories[session], None, force=True)
    return agent.session_id


def leave(session):
    agents.pop(session).shutdown_memory_provider(histories.pop(session))


def _gateway():
    from gateway.config import GatewayConfig, Platform, PlatformConfig
    from gateway.platforms.base import BasePlatformAdapter, SendResult
    from gateway.run import GatewayRunner

    class Service(BasePlatformAdapter):
        async def connect(self, **_):
            return True

        async def disconnect(self):
            pass

        async def send(self, *_, **__):
            return SendResult(success=True, message_id="1")

        async def get_chat_info(self, chat_id):
            return {}

    platforms = {
        platform: PlatformConfig(enabled=True) for platform in (Platform.TELEGRAM, Platform.SLACK)
    }
    runner = GatewayRunner(GatewayConfig(platforms=platforms, group_sessions_per_user=False))
    runner.adapters.update({name: Service(config, name) for name, config in platforms.items()})
    return runner


def chat(text, platform="telegram", event=None, **source):
    from gateway.config import Platform
    from gateway.platforms.base import MessageEvent
    from gateway.session import SessionSource

    async def hand_over():
        if not gateways:
            gateways.append(_gateway())
        origin = SessionSource(platform=Platform(platform), **source)
        return await gateways[0]._handle_message(MessageEvent(text, source=origin, **event or {}))

    reply = loop.run_until_complete(hand_over())
    for agent, *_ in list(gateways[0]._agent_cache.values()):
        assert agent._memory_manager.flush_pending(90)
    return reply


def load(session, **told):
    """Hermes's loader and MemoryManager, with no agent around them."""
    from agent.memory_manager import MemoryManager
    from plugins.memory import load_memory_provider

    managers[:] = [MemoryManager()]
    managers[0].add_provider(load_memory_provider("vaultsync"))
    managers[0].initialize_all(session, **told)


def manager(method, arguments, options):
    result = getattr(managers[0], method)(*arguments, **options)
    assert managers[0].flush_pending(90)
    return result


def skip_greetings():
    """Makes this Hermes ask for memory as the releases after 0.19 do."""
    from agent import memory_provider
    from agent.memory_manager import MemoryManager

    memory_provider.is_trivial_prompt = is_trivial = lambda text: text.lower() in ("hi", "ok")
    prefetch = MemoryManager.prefetch_all
    MemoryManager.prefetch_all = lambda self, text: "" if is_trivial(text) else prefetch(self, text)


def sync_turn(text, author):
    """Those releases name a turn's author, which the manager of 0.19 cannot pass on."""
    managers[0].get_provider("vaultsync").sync_turn(text, "Noted.", turn_author=author)


def providers():
    from plugins.memory import discover_memory_providers

    return discover_memory_providers()


def skills():
    from tools.skills_tool import skill_view, skills_list

    names = [skill["name"] for skill in json.loads(skills_list())["skills"]]
    return {name: json.loads(skill_view(name)).get("content") for name in names}


def set_config(key, value):
    from hermes_cli.config import set_config_value

    set_config_value(key, value)


for line in sys.stdin:
    name, options = json.loads(line)
    try:
        answer = {"result": globals()[name](**options)}
    except Exception:
        answer = {"error": traceback.format_exc()}
    print(json.dumps(answer), file=answers, flush=True)
os._exit(0)
