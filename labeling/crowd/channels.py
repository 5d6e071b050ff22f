from labeling.crowd.channel import CrowdChannel
from labeling.crowd.link.channel import LinkChannel
from labeling.crowd.mturk.channel import MTurkChannel
from labeling.crowd.prolific.channel import ProlificChannel
from labeling.desk.models import Channel

CHANNELS: dict[str, CrowdChannel] = {
    Channel.PROLIFIC: ProlificChannel(),
    Channel.LINK: LinkChannel(),
    Channel.MTURK: MTurkChannel(),
}
