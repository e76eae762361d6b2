def bridged_stores(run):
    return []


def build_bridge(*a):
    pass


def check_bridge(*a):
    pass
