"""The few pages of GitHub's website that a browser meets on its way to and from the App."""

from starlette.routing import Route

from bot.sandbox.website import conversations, manifests, oauth

ROUTES = [
    Route("/settings/apps/new", manifests.review, methods=["POST"]),
    Route("/organizations/{organization}/settings/apps/new", manifests.review, methods=["POST"]),
    Route("/settings/apps", manifests.create, methods=["POST"]),
    Route("/login/oauth/authorize", oauth.ask),
    Route("/login/oauth/authorize", oauth.answer, methods=["POST"]),
    Route("/login/oauth/access_token", oauth.exchange, methods=["POST"]),
    Route("/{owner}/{repo}/pull/{number:int}", conversations.show),
    Route("/{owner}/{repo}/issues/{number:int}", conversations.show),
]
