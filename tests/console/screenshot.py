"""Takes the README's picture from `regulars demo --serve`. Run `python -m tests.console.screenshot`."""

import asyncio
import re
import sys
from pathlib import Path

from tests.console.browsing import card, chromium, find, go_to

PICTURE = Path(__file__).parents[2] / "docs/images/desk.png"


async def sign_in_link(demo):
    async for line in demo.stdout:
        if link := re.search(r"http\S+#token=\S+", line.decode()):
            return link[0]
    raise SystemExit("the demo printed no sign-in link")


async def main():
    command = [Path(sys.executable).with_name("regulars"), "demo", "--serve", "--port", "0"]
    pipes = {"stdout": asyncio.subprocess.PIPE, "stderr": asyncio.subprocess.STDOUT}
    demo = await asyncio.create_subprocess_exec(*command, **pipes)
    try:
        link = await sign_in_link(demo)
        async with chromium() as browser:
            page = await browser.new_page(viewport={"width": 1160, "height": 716})
            await page.goto(link)
            await go_to(page, "Desk")
            await find(page, "Phone", "(415) 555-0123")
            await card(page, "Open requests").locator("summary").first.click()
            await page.mouse.move(0, 0)
            await page.screenshot(path=PICTURE, animations="disabled")
    finally:
        demo.terminate()
        await demo.wait()


if __name__ == "__main__":
    asyncio.run(main())
