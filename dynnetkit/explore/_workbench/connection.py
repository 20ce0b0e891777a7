"""The page's side of its connection: the address bar, Back, and a line that has gone dead."""

import param
from panel.custom import JSComponent


class Connection(JSComponent):
    """Shows ``address`` without loading it. Each new ``step`` is one for the browser's Back.

    Back loads ``own_address``, which leads to the page as it is by then. When the line is cut, the
    page is covered, so that no change is made in vain, and loads again once the server answers.
    It sends "beat" every few seconds, and is answered "beat" or "reload".
    """

    where = param.Dict(doc="The address, own_address and step, which must change together.")
    trouble = param.String(doc="Shown across the top of the page.")

    _esm = """
    const SECONDS_BETWEEN_BEATS = 4, LATE = 3, LOST = 15
    export function render({model, view}) {
        let step = model.where.step
        const show = () => {
            const {address, own_address, step: next} = model.where
            history[next === step ? "replaceState" : "pushState"]({own_address}, "", address)
            step = next
        }
        model.on("where", show)
        show()
        let isLeaving = false
        const load = address => {
            isLeaving = true
            history.replaceState(history.state, "", address ?? location.href)
            location.reload()
        }
        addEventListener("popstate", ({state}) => load(state?.own_address))
        addEventListener("pageshow", ({persisted}) => persisted && load())

        const cover = document.body.appendChild(document.createElement("div"))
        const words = cover.appendChild(document.createElement("p"))
        cover.style = "position: fixed; inset: 0 0 auto; z-index: 9999; background: #FFFFFFB0"
        words.style = `margin: 0; padding: 11px; text-align: center; color: white;
            background: #B34F00; font: 500 14px system-ui, sans-serif`
        words.role = "alert"
        let unanswered = 0, isLost = false
        const say = () => {
            const late = unanswered >= LATE ? "The server is not answering. Waiting…" : ""
            words.textContent = isLost ? "Disconnected. Your work is kept. Reconnecting…"
                : late || model.trouble
            cover.hidden = !words.textContent
            cover.style.bottom = isLost ? 0 : "auto"
        }
        async function reconnect() {
            if (isLost || isLeaving) return
            isLost = true
            say()
            for (;;) {
                await new Promise(resolve => setTimeout(resolve, 1000))
                const options = {cache: "no-store", signal: AbortSignal.timeout(10000)}
                const answer = await fetch("favicon.ico", options).catch(() => null)
                if (answer && answer.status < 500) return load()
            }
        }
        view.model.document.on_event("connection_lost", reconnect)
        model.on("trouble", say)
        model.on("msg:custom", answer => {
            unanswered = 0
            answer === "reload" ? load() : say()
        })
        setInterval(() => {
            if (isLost) return
            if (unanswered >= LOST) return reconnect()
            say()
            unanswered += 1
            model.send_msg("beat")
        }, 1000 * SECONDS_BETWEEN_BEATS)
        say()
    }"""
