import asyncio
from unittest.mock import Mock

import panel as pn
import pytest
from bokeh.document import Document
from bokeh.io.doc import patch_curdoc

from dynnetkit.explore._engine.background import run_aside


@pytest.mark.parametrize("is_private", [False, True])
def test_a_job_never_sees_the_page_that_is_being_served(is_private):
    page, seen = Document(), []
    page._session_context = Mock()

    async def serve():
        with patch_curdoc(page):
            run_aside(lambda: seen.append(pn.state.curdoc), Mock(), Mock(is_private=is_private))
            while not seen:
                await asyncio.sleep(0.01)
        await asyncio.sleep(0.1)

    asyncio.run(serve())
    assert seen[0] is not page
